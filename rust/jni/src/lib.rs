//! The native methods of `java/`'s class `Native`. They convert arguments and results, and the
//! `brisktok` crate does the rest.
//!
//! The safety of `jvm` and `handle` rests on their types coming only from the JVM, as arguments
//! whose Java types are declared in `Native.java`, so each signature here must match its line there.

#![allow(unsafe_code)]

mod chat;
mod decode;
mod encode;
mod handle;
mod jvm;
mod options;
mod tokenizer;
mod utf16;

/// Exports static methods of `Native`. Their errors and panics become exceptions.
macro_rules! native {
    ($(
        fn $name:ident($env:ident $(, $argument:ident: $type:ty)* $(,)?) -> $result:ty $body:block
    )*) => {$(
        #[unsafe(export_name = concat!("Java_brisktok_Native_", stringify!($name)))]
        #[allow(non_snake_case)]
        extern "system" fn $name(
            $env: $crate::jvm::Env,
            _class: jni_sys::jclass
            $(, $argument: $type)*
        ) -> $result {
            $env.guard(|| $body)
        }
    )*};
}
use native;

/// The JVM unloads the library with its class loader, as when a server redeploys an application.
#[unsafe(no_mangle)]
extern "system" fn JNI_OnUnload(_vm: *mut jni_sys::JavaVM, _reserved: *mut std::ffi::c_void) {
    brisktok::stop_threads();
}
