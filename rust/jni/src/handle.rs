//! Rust values that Java holds as a `long`.

use std::marker::PhantomData;
use std::ops::Deref;

/// The address of a `T`, as an argument. Java's `Handle` keeps it alive during each call, and frees
/// it once.
#[repr(transparent)]
pub struct Handle<T>(i64, PhantomData<T>);

/// An address for Java, which may use it on any thread.
pub fn give<T: Send + Sync>(value: T) -> i64 {
    Box::into_raw(Box::new(value)).expose_provenance() as i64
}

impl<T> Handle<T> {
    fn pointer(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0 as usize)
    }

    pub fn free(self) {
        // SAFETY: it came from `give`, and Java frees it once, after its last use.
        drop(unsafe { Box::from_raw(self.pointer()) });
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: it came from `give`, and Java doesn't free it while a call has it.
        unsafe { &*self.pointer() }
    }
}
