//! The few JNI calls that we need, behind safe methods.
//!
//! Strings cross as UTF-16. JNI's "UTF" calls spell NULs and emoji in a way of their own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use brisktok::{Error, ErrorKind, Result};
use jni_sys::{JNIEnv, jobject, jsize, jvalue};

use crate::utf16;

/// The JVM, for this thread and this native call.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Env(*mut JNIEnv);

/// A `String` argument, perhaps null.
#[repr(transparent)]
pub struct JString(jobject);

/// A `String[]` argument, perhaps null.
#[repr(transparent)]
pub struct JStrings(jobject);

/// An `int[]` argument.
#[repr(transparent)]
pub struct JInts(jobject);

/// A `byte[]` argument.
#[repr(transparent)]
pub struct JBytes(jobject);

/// An object that this call made. The default is null.
#[repr(transparent)]
#[derive(Default)]
pub struct JObject(jobject);

/// Calls a function of the JNI table, all of which a JVM provides.
macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        (**$env.0).$function.unwrap()($env.0 $(, $argument)*)
    };
}

/// Defines the method that copies a slice into a new array.
macro_rules! new_array {
    ($name:ident, $item:ty, $new:ident, $set:ident) => {
        pub fn $name(self, items: &[$item]) -> Result<JObject> {
            let len = java_length(items.len())?;
            // SAFETY: the array is new and has `len` items, each as wide as one of `items`.
            unsafe {
                let array = made(jni!(self, $new, len))?;
                jni!(self, $set, array.0, 0, len, items.as_ptr().cast());
                Ok(array)
            }
        }
    };
}

/// Defines the method that copies an array into a vector.
macro_rules! read_array {
    ($name:ident, $array:ty, $item:ty, $get:ident) => {
        pub fn $name(self, array: $array) -> Result<Vec<$item>> {
            let array = present(array.0)?;
            // SAFETY: it is a live array of this type, and the vector has room for all of it.
            unsafe {
                let len = jni!(self, GetArrayLength, array);
                let mut items: Vec<$item> = vec![0; len as usize];
                jni!(self, $get, array, 0, len, items.as_mut_ptr().cast());
                Ok(items)
            }
        }
    };
}

impl Env {
    new_array!(bytes, u8, NewByteArray, SetByteArrayRegion);
    new_array!(ints, u32, NewIntArray, SetIntArrayRegion);
    new_array!(longs, i64, NewLongArray, SetLongArrayRegion);
    read_array!(read_bytes, JBytes, u8, GetByteArrayRegion);
    read_array!(read_ints, JInts, u32, GetIntArrayRegion);

    /// Writes `items` to `target` from `start` on, and gives null. If it has no room for them, it
    /// gives them as a new array.
    pub fn ints_into(self, target: &JInts, start: jsize, items: &[u32]) -> Result<JObject> {
        let len = java_length(items.len())?;
        let array = present(target.0)?;
        // SAFETY: it is a live `int[]`, `items` has `len` items, and the JVM checks the range.
        unsafe {
            if jni!(self, GetArrayLength, array) - len < start {
                return self.ints(items);
            }
            let items = items.as_ptr().cast();
            jni!(self, SetIntArrayRegion, array, start, len, items);
        }
        Ok(JObject::default())
    }

    /// An `int[]` of lengths or places, each of which is within a Java string or array.
    pub fn sizes(self, sizes: impl IntoIterator<Item = usize>) -> Result<JObject> {
        let sizes = sizes.into_iter().map(|size| Ok(java_length(size)? as u32));
        self.ints(&sizes.collect::<Result<Vec<_>>>()?)
    }

    pub fn string(self, text: &str) -> Result<JObject> {
        let units: Vec<u16> = text.encode_utf16().collect();
        let len = java_length(units.len())?;
        // SAFETY: there are `len` units.
        made(unsafe { jni!(self, NewString, units.as_ptr(), len) })
    }

    /// An `Object[]` of `len` items. Each is made in its turn, as a call may hold few references.
    pub fn objects(self, len: usize, item: impl Fn(usize) -> Result<JObject>) -> Result<JObject> {
        let len = java_length(len)?;
        // SAFETY: the references are live, and each index is within the new array.
        unsafe {
            let class = made(jni!(self, FindClass, c"java/lang/Object".as_ptr()))?;
            let array = made(jni!(self, NewObjectArray, len, class.0, null_mut()))?;
            jni!(self, DeleteLocalRef, class.0);
            for index in 0..len {
                let item = item(index as usize)?;
                jni!(self, SetObjectArrayElement, array.0, index, item.0);
                jni!(self, DeleteLocalRef, item.0);
            }
            Ok(array)
        }
    }

    /// An `Object[]` of a result's parts.
    pub fn parts(self, parts: &[&dyn Fn() -> Result<JObject>]) -> Result<JObject> {
        self.objects(parts.len(), |index| parts[index]())
    }

    pub fn read_string(self, string: JString) -> Result<String> {
        self.read_through(string, &mut Vec::new())
    }

    pub fn read_optional(self, string: JString) -> Result<Option<String>> {
        let is_given = !string.0.is_null();
        is_given.then(|| self.read_string(string)).transpose()
    }

    /// A null array counts as an empty one.
    pub fn read_strings(self, array: JStrings) -> Result<Vec<String>> {
        if array.0.is_null() {
            return Ok(Vec::new());
        }
        let mut units = Vec::new();
        // SAFETY: it is a live array of strings, and each index is within it.
        let strings = unsafe {
            (0..jni!(self, GetArrayLength, array.0)).map(|index| {
                let string = jni!(self, GetObjectArrayElement, array.0, index);
                let text = self.read_through(JString(string), &mut units);
                jni!(self, DeleteLocalRef, string);
                text.map_err(|error| error.in_row(index as usize))
            })
        };
        strings.collect()
    }

    fn read_through(self, string: JString, units: &mut Vec<u16>) -> Result<String> {
        let string = present(string.0)?;
        // SAFETY: it is a live string, and `units` is given room for all of it.
        let len = unsafe {
            let len = jni!(self, GetStringLength, string);
            units.resize(units.len().max(len as usize), 0);
            jni!(self, GetStringRegion, string, 0, len, units.as_mut_ptr());
            len as usize
        };
        utf16::to_string(&units[..len])
    }

    /// Runs a native method's body. If it fails, Java gets an exception and ignores the result.
    pub fn guard<T: Default>(self, call: impl FnOnce() -> Result<T>) -> T {
        match catch_unwind(AssertUnwindSafe(call)) {
            Ok(Ok(value)) => return value,
            Ok(Err(error)) => _ = self.throw(kind_name(error.kind()), &error.to_string()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref().copied()).unwrap_or("a panic");
                _ = self.throw("INTERNAL", &format!("a fault in brisktok: {text}"));
            }
        }
        T::default()
    }

    /// An exception that the JVM has raised meanwhile, such as for lack of memory, stands instead.
    fn throw(self, kind: &str, message: &str) -> Result<()> {
        let name = c"brisktok/TokenizerException";
        let signature = c"(Ljava/lang/String;Ljava/lang/String;)V".as_ptr();
        // SAFETY: the constructor takes two strings, and no call follows one that has raised.
        unsafe {
            if jni!(self, ExceptionCheck) != 0 {
                return Ok(());
            }
            let arguments =
                [self.string(kind)?, self.string(message)?].map(|it| jvalue { l: it.0 });
            let class = made(jni!(self, FindClass, name.as_ptr()))?.0;
            let new = jni!(self, GetMethodID, class, c"<init>".as_ptr(), signature);
            if !new.is_null() {
                let exception = made(jni!(self, NewObjectA, class, new, arguments.as_ptr()))?;
                jni!(self, Throw, exception.0);
            }
        }
        Ok(())
    }
}

/// Its name in `TokenizerException.Kind`.
fn kind_name(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::Io => "IO",
        ErrorKind::Malformed => "MALFORMED",
        ErrorKind::Unsupported => "UNSUPPORTED",
        ErrorKind::InvalidInput => "INVALID_INPUT",
        ErrorKind::LimitExceeded => "LIMIT_EXCEEDED",
        _ => "INTERNAL",
    }
}

fn java_length(len: usize) -> Result<jsize> {
    let message = "the result is too long for a Java array; pass less at a time";
    jsize::try_from(len).map_err(|_| Error::limit(message))
}

/// Null means that the JVM has raised an exception, which Java will see in place of this error.
fn made(object: jobject) -> Result<JObject> {
    present(object).map(JObject)
}

fn present(object: jobject) -> Result<jobject> {
    match object.is_null() {
        true => Err(Error::invalid("an argument is null")),
        false => Ok(object),
    }
}
