//! [`Block`] on AVX2.
//!
//! Every intrinsic here needs only that the CPU has AVX2. `Avx2` is private, and [`run`], which
//! checks the CPU, is the one place that hands the type to other code.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Block, ByteSet, Kernel};

/// Runs the kernel, or gives it back if this CPU can't.
#[inline]
pub fn run<K: Kernel>(kernel: K) -> Result<K::Output, K> {
    super::run_with_features!(Avx2, kernel, "avx2", "bmi1", "bmi2", "lzcnt", "popcnt")
}

#[derive(Clone, Copy)]
struct Avx2([__m256i; 2]);

/// Joins the top bits of an expression's bytes, evaluated for each half of a block.
macro_rules! mask {
    ($block:expr, |$half:ident| $bytes:expr) => {{
        let $half = $block.0[0];
        let low = _mm256_movemask_epi8($bytes) as u32;
        let $half = $block.0[1];
        u64::from(low) | u64::from(_mm256_movemask_epi8($bytes) as u32) << 32
    }};
}

impl Block for Avx2 {
    #[inline(always)]
    fn load(bytes: &[u8; 64]) -> Self {
        Self(cast(*bytes))
    }

    #[inline(always)]
    fn to_array(self) -> [u8; 64] {
        cast(self.0)
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        // SAFETY: `run` found AVX2.
        unsafe {
            mask!(self, |half| _mm256_cmpeq_epi8(
                half,
                _mm256_set1_epi8(byte as i8)
            ))
        }
    }

    #[inline(always)]
    fn any_of(self, bits: u8) -> u64 {
        // SAFETY: `run` found AVX2.
        unsafe {
            let bits = _mm256_set1_epi8(bits as i8);
            let zero = _mm256_setzero_si256();
            !mask!(self, |half| _mm256_cmpeq_epi8(
                _mm256_and_si256(half, bits),
                zero
            ))
        }
    }

    #[inline(always)]
    fn within(self, set: &ByteSet) -> u64 {
        // SAFETY: `run` found AVX2.
        unsafe {
            let ascii = _mm256_broadcastsi128_si256(cast(set.columns[0]));
            let others = _mm256_broadcastsi128_si256(cast(set.columns[1]));
            let row_bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            mask!(self, |half| {
                // A shuffle gives zero where the index has its top bit set.
                let flipped = _mm256_xor_si256(half, _mm256_set1_epi8(i8::MIN));
                let column = _mm256_or_si256(
                    _mm256_shuffle_epi8(ascii, half),
                    _mm256_shuffle_epi8(others, flipped),
                );
                let row = _mm256_and_si256(_mm256_srli_epi16::<4>(half), _mm256_set1_epi8(7));
                let bit = _mm256_shuffle_epi8(row_bits, row);
                _mm256_cmpeq_epi8(_mm256_and_si256(column, bit), bit)
            })
        }
    }

    #[inline(always)]
    fn equal_words(words: &[u32; 8], wanted: u32) -> u32 {
        // SAFETY: `run` found AVX2.
        unsafe {
            _mm256_movemask_ps(cast(_mm256_cmpeq_epi32(
                cast(*words),
                _mm256_set1_epi32(wanted as i32),
            ))) as u32
        }
    }

    #[inline(always)]
    fn add_eight(base: u32, words: [u32; 8], bytes: &[u8; 8]) -> [u32; 8] {
        // SAFETY: `run` found AVX2.
        unsafe {
            let bytes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(cast(*bytes)));
            let words = _mm256_add_epi32(_mm256_set1_epi32(base as i32), cast(words));
            cast(_mm256_add_epi32(words, bytes))
        }
    }

    #[inline(always)]
    fn mix_eight(pairs: [[u64; 2]; 8], [low, high, last]: [u64; 3]) -> [u64; 8] {
        let mut mixed = [[0; 4]; 2];
        // SAFETY: `run` found AVX2.
        unsafe {
            macro_rules! product {
                ($halves:expr, $seeds:expr) => {{
                    let halves = _mm256_xor_si256($halves, cast($seeds));
                    _mm256_mul_epu32(halves, _mm256_shuffle_epi32::<0b11_11_01_01>(halves))
                }};
            }
            let fours: [[__m256i; 2]; 2] = cast(pairs);
            for (mixed, [first, second]) in mixed.iter_mut().zip(fours) {
                let first = product!(first, [low, high, low, high]);
                let second = product!(second, [low, high, low, high]);
                let sums = _mm256_add_epi64(
                    _mm256_unpacklo_epi64(first, second),
                    _mm256_unpackhi_epi64(first, second),
                );
                *mixed = cast(_mm256_permute4x64_epi64::<0b11_01_10_00>(product!(
                    sums, [last; 4]
                )));
            }
        }
        cast::<[[u64; 4]; 2], _>(mixed)
    }

    #[inline(always)]
    fn continuations(self) -> u64 {
        // SAFETY: `run` found AVX2.
        unsafe {
            mask!(self, |half| _mm256_cmpgt_epi8(
                _mm256_set1_epi8(0xC0_u8 as i8),
                half
            ))
        }
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 128]) -> Self {
        // SAFETY: `run` found AVX2.
        unsafe {
            // Each row serves the bytes from its own start up, and is stored as its difference
            // from the row before, so the rows that reach a byte add up to that byte's entry.
            let mut indices = self.0;
            let mut found = [_mm256_setzero_si256(); 2];
            let mut previous = _mm256_setzero_si256();
            for &row in table.as_chunks::<16>().0 {
                let row = _mm256_broadcastsi128_si256(cast(row));
                let change = _mm256_xor_si256(row, previous);
                for half in 0..2 {
                    let part = _mm256_shuffle_epi8(change, indices[half]);
                    found[half] = _mm256_xor_si256(found[half], part);
                    indices[half] = _mm256_subs_epi8(indices[half], _mm256_set1_epi8(16));
                }
                previous = row;
            }
            Self(found)
        }
    }
}
