//! Memory for large tables that are read at random: prefetching and huge pages.
//!
//! A look-up in a table of megabytes mostly misses the CPU's cache of addresses too. Huge pages
//! make English 14% faster.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Zeroable;
use memmap2::MmapMut;

use crate::{Error, Result};

/// Starts loading what is at `address` into the CPU's cache. Any address will do.
#[inline(always)]
#[allow(clippy::not_unsafe_ptr_arg_deref)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of the target, and a prefetch has no effect that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch has no effect that a program can see.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

const HUGE_PAGE: usize = 2 << 20;

/// Asks that memory not yet touched come in huge pages, which take fewer faults to fill and fewer
/// entries to find. It is only advice, and the contents are the same either way.
pub fn ask_for_huge_pages<T>(memory: &[T]) {
    let skipped = memory.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let bytes = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range is whole pages inside `memory`, and this advice changes no byte.
        unsafe {
            let start = memory.as_ptr().byte_add(skipped).cast_mut();
            libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE);
        }
    }
}

/// A zeroed slice with its own mapping: untouched parts cost nothing, a large one gets huge pages
/// where the system has them, and dropping it returns the memory at once. Items aren't dropped.
pub struct Pages<T> {
    items: NonNull<[T]>,
    _mapping: MmapMut,
}

// SAFETY: `Pages` owns its items, as a `Box<[T]>` does.
unsafe impl<T: Send> Send for Pages<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Pages<T> {}

impl<T: Zeroable> Pages<T> {
    /// For a table that a hot loop reads all over: one huge page serves it better than a hundred
    /// small ones, though part of it goes to waste.
    pub fn hot(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        Self::map(
            len,
            if bytes >= HUGE_PAGE / 8 {
                bytes.saturating_add(HUGE_PAGE - 1) & !(HUGE_PAGE - 1)
            } else {
                bytes
            },
        )
    }

    pub fn zeroed(len: usize) -> Result<Self> {
        Self::map(len, len.saturating_mul(size_of::<T>()))
    }

    /// `bytes` holds `len` items, or is too large to map.
    fn map(len: usize, bytes: usize) -> Result<Self> {
        let is_huge = bytes >= HUGE_PAGE;
        let alignment = align_of::<T>().max(if is_huge { HUGE_PAGE } else { 1 });
        let mut mapping = MmapMut::map_anon(bytes.saturating_add(alignment))
            .map_err(|error| Error::limit(format!("can't get {bytes} bytes of memory: {error}")))?;
        let skipped = mapping.as_ptr().addr().wrapping_neg() % alignment;
        ask_for_huge_pages(&mapping[skipped..skipped + bytes]);
        let start = NonNull::from(&mut mapping[skipped..skipped + bytes]).cast();
        Ok(Self {
            items: NonNull::slice_from_raw_parts(start, len),
            _mapping: mapping,
        })
    }
}

impl<T> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `items` is aligned and inside the mapping, which lives as long as `self` and
        // never moves. It began as zeros, which are a valid `T` because `T: Zeroable`.
        unsafe { self.items.as_ref() }
    }
}

impl<T> DerefMut for Pages<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes this the only reference.
        unsafe { self.items.as_mut() }
    }
}

/// A slice in which any offset wraps round to an item, in one instruction and with no branch.
pub struct Wrapped<'a, T> {
    items: &'a [T],
    mask: usize,
}

impl<'a, T> Wrapped<'a, T> {
    /// The items' size and their number must be powers of two.
    #[inline(always)]
    pub fn new(items: &'a [T]) -> Self {
        assert!(size_of::<T>().is_power_of_two() && items.len().is_power_of_two());
        Self {
            items,
            mask: size_of_val(items) - size_of::<T>(),
        }
    }

    /// The offset in bytes of the item that [`Self::at`] gives.
    #[inline(always)]
    pub fn wrap(&self, offset: usize) -> usize {
        offset & self.mask
    }

    #[inline(always)]
    pub fn at(&self, offset: usize) -> &'a T {
        // SAFETY: the mask leaves a multiple of the items' size that is at most the last's offset.
        unsafe { &*self.items.as_ptr().byte_add(self.wrap(offset)) }
    }

    /// Starts fetching the item at an offset that is wrapped already.
    #[inline(always)]
    pub fn prefetch(&self, offset: usize) {
        prefetch(self.items.as_ptr().wrapping_byte_add(offset));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_wraps_to_an_item() {
        let items: Vec<u32> = (0..8).collect();
        for offset in (0..100).chain([usize::MAX]) {
            assert_eq!(*Wrapped::new(&items).at(offset) as usize, offset / 4 % 8);
        }
    }

    #[test]
    fn pages_are_zeroed_and_writable_at_every_size() {
        for len in [0, 1, 513, HUGE_PAGE / 8, HUGE_PAGE / 8 + 1] {
            let mut pages = Pages::<u64>::zeroed(len).unwrap();
            assert!(pages.len() == len && pages.iter().all(|&item| item == 0));
            pages.fill(3);
            prefetch(pages.as_ptr().wrapping_add(len));
            assert_eq!(pages.iter().sum::<u64>(), 3 * len as u64);
        }
        assert!(Pages::<u64>::zeroed(usize::MAX).is_err());
    }
}
