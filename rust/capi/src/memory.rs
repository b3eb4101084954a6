//! Borrowing the caller's arrays, and giving out objects that one function can free.

use std::ffi::c_void;
use std::mem::offset_of;

use brisktok::Result;

use crate::error::null;

/// Lies just before every object that C holds.
#[repr(C, align(16))]
struct Header {
    release: unsafe fn(*mut Header),
}

/// What C sees, and the storage that its pointers lead into.
#[repr(C)]
struct Object<View, Storage> {
    header: Header,
    view: View,
    storage: Storage,
}

unsafe fn release<View, Storage>(header: *mut Header) {
    // SAFETY: `give` pairs this function with a leaked box of this type, which starts at `header`.
    drop(unsafe { Box::from_raw(header.cast::<Object<View, Storage>>()) });
}

/// Hands `view` to C. Its pointers may lead into the vectors of `storage`, which is freed with it.
pub(crate) fn give<View: 'static, Storage: 'static>(view: View, storage: Storage) -> *mut View {
    const { assert!(offset_of!(Object<View, Storage>, view) == size_of::<Header>()) };
    let release = release::<View, Storage>;
    let object = Box::new(Object {
        header: Header { release },
        view,
        storage,
    });
    let start = Box::into_raw(object);
    start.wrapping_byte_add(size_of::<Header>()).cast()
}

/// Releases anything that a call gave you: a handle, a result or an error. NULL is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_free(object: *mut c_void) {
    if !object.is_null() {
        // SAFETY: it came from `give`, so its header is just before it in the same allocation.
        unsafe {
            let header = object.cast::<Header>().sub(1);
            ((*header).release)(header);
        }
    }
}

/// The caller's array. An empty one may be null, as an empty `std::vector`'s is.
pub(crate) unsafe fn items<'a, T>(data: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    if data.is_null() {
        return Err(null(name));
    }
    if len > isize::MAX as usize / size_of::<T>() {
        let message = format!("{name} has the length {len}; was it negative?");
        return Err(crate::error::invalid(message));
    }
    // SAFETY: it isn't null, and the crate's contract gives the rest.
    Ok(unsafe { std::slice::from_raw_parts(data, len) })
}

/// The start of an array for C. That of an empty vector would dangle, so it is null.
pub(crate) fn start<T>(items: &[T]) -> *const T {
    match items {
        [] => std::ptr::null(),
        _ => items.as_ptr(),
    }
}
