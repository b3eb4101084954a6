//! Room for what doesn't fit in a slot. It is written once and never moved.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

use crate::simd::Pages;

/// Cells in a chunk: one huge page.
const CHUNK: usize = 1 << 18;

pub struct Arena {
    chunks: Vec<OnceBox<Pages<AtomicU64>>>,
    capacity: usize,
    used: AtomicUsize,
}

impl Arena {
    pub fn new(bytes: usize) -> Self {
        let capacity = bytes.min(1 << 31) / size_of::<u64>();
        // A huge page counts whole, however little of it is used.
        let capacity = if capacity > CHUNK {
            capacity / CHUNK * CHUNK
        } else {
            capacity
        };
        let chunks = (0..capacity.div_ceil(CHUNK))
            .map(|_| OnceBox::new())
            .collect();
        Self {
            chunks,
            capacity,
            used: AtomicUsize::new(0),
        }
    }

    pub fn bytes_used(&self) -> usize {
        self.used.load(Relaxed).min(self.capacity) * size_of::<u64>()
    }

    pub fn is_full(&self) -> bool {
        self.used.load(Relaxed) >= self.capacity
    }

    /// Sets aside `len` cells, and gives their position too. A few attempts fail at chunks' ends.
    pub fn reserve(&self, len: usize) -> Option<(usize, &[AtomicU64])> {
        let position = self.used.fetch_add(len, Relaxed);
        let number = Some(position / CHUNK).filter(|_| position + len <= self.capacity)?;
        // The first chunk is just too small for a huge page, so that a little use costs little.
        let allocate = || Pages::zeroed(CHUNK - usize::from(number == 0)).map(Box::new);
        let chunk = self.chunks.get(number)?.get_or_try_init(allocate).ok()?;
        Some((
            position,
            chunk.get(position % CHUNK..position % CHUNK + len)?,
        ))
    }

    /// The cells from `position` to the end of its chunk.
    #[inline(always)]
    pub fn from(&self, position: usize) -> &[AtomicU64] {
        self.chunks[position / CHUNK]
            .get()
            .map_or(&[], |chunk| &chunk[position % CHUNK..])
    }
}
