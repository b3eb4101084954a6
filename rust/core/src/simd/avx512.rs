//! [`Block`] on AVX-512 with its byte permutes, as Intel has since Ice Lake and AMD since Zen 4.
//! The earlier CPUs, which wide vectors slow down, lack those.
//!
//! Every intrinsic here needs only the features that [`run`] checks. `Avx512` is private, and `run`
//! is the one place that hands the type to other code.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{Block, ByteSet, Kernel};
use crate::Span;

/// Runs the kernel, or gives it back if this CPU can't.
#[inline]
pub fn run<K: Kernel>(kernel: K) -> Result<K::Output, K> {
    super::run_with_features!(
        Avx512,
        kernel,
        "avx512f",
        "avx512bw",
        "avx512dq",
        "avx512vl",
        "avx512vbmi",
        "avx512vbmi2",
        "bmi1",
        "bmi2",
        "lzcnt",
        "popcnt"
    )
}

#[derive(Clone, Copy)]
struct Avx512(__m512i);

const PLACES: [u8; 64] = {
    let mut places = [0; 64];
    let mut place = 0;
    while place < 64 {
        places[place] = place as u8;
        place += 1;
    }
    places
};

impl Block for Avx512 {
    const WORDS: usize = 16;

    #[inline(always)]
    fn one_turn_at_a_time() {
        std::hint::black_box(());
    }

    #[inline(always)]
    fn load(bytes: &[u8; 64]) -> Self {
        Self(cast(*bytes))
    }

    #[inline(always)]
    fn load_padded(bytes: &[u8]) -> Self {
        if let Some(block) = bytes.first_chunk() {
            return Self::load(block);
        }
        // SAFETY: `run` found AVX-512. The load touches only the bytes in its mask, which are
        // those of the slice.
        Self(unsafe { _mm512_maskz_loadu_epi8((1 << bytes.len()) - 1, bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    fn to_array(self) -> [u8; 64] {
        cast(self.0)
    }

    #[inline(always)]
    fn equal(self, byte: u8) -> u64 {
        // SAFETY: `run` found AVX-512.
        unsafe { _mm512_cmpeq_epi8_mask(self.0, _mm512_set1_epi8(byte as i8)) }
    }

    #[inline(always)]
    fn any_of(self, bits: u8) -> u64 {
        // SAFETY: `run` found AVX-512.
        unsafe { _mm512_test_epi8_mask(self.0, _mm512_set1_epi8(bits as i8)) }
    }

    #[inline(always)]
    fn within(self, set: &ByteSet) -> u64 {
        // SAFETY: `run` found AVX-512.
        unsafe {
            let [ascii, others] = [
                _mm512_broadcast_i32x4(cast(set.columns[0])),
                _mm512_broadcast_i32x4(cast(set.columns[1])),
            ];
            // A shuffle gives zero where the index has its top bit set.
            let flipped = _mm512_xor_si512(self.0, _mm512_set1_epi8(i8::MIN));
            let column = _mm512_or_si512(
                _mm512_shuffle_epi8(ascii, self.0),
                _mm512_shuffle_epi8(others, flipped),
            );
            let row_bits = _mm512_set1_epi64(0x8040_2010_0804_0201_u64 as i64);
            let bit = _mm512_permutexvar_epi8(_mm512_srli_epi16::<4>(self.0), row_bits);
            _mm512_test_epi8_mask(column, bit)
        }
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 128]) -> Self {
        let [low, high]: [__m512i; 2] = cast(*table);
        // SAFETY: `run` found AVX-512.
        Self(unsafe {
            _mm512_maskz_permutex2var_epi8(!_mm512_movepi8_mask(self.0), low, self.0, high)
        })
    }

    #[inline(always)]
    fn continuations(self) -> u64 {
        // SAFETY: `run` found AVX-512.
        unsafe { _mm512_cmplt_epi8_mask(self.0, _mm512_set1_epi8(0xC0_u8 as i8)) }
    }

    #[inline(always)]
    fn equal_words(words: &[u32; 8], wanted: u32) -> u32 {
        // SAFETY: `run` found AVX-512.
        unsafe { _mm256_cmpeq_epi32_mask(cast(*words), _mm256_set1_epi32(wanted as i32)).into() }
    }

    #[inline(always)]
    fn lowest(words: &[u32; 16], count: usize) -> u32 {
        // SAFETY: `run` found AVX-512.
        unsafe {
            _mm512_mask_reduce_min_epu32(
                _bzhi_u32(0xFFFF, count.min(16) as u32) as u16,
                cast(*words),
            )
        }
    }

    #[inline(always)]
    fn short_words(text: &[u8], spans: &[Span; 8]) -> Option<[[u8; 16]; 8]> {
        let first = spans[0].start;
        let [low, high]: [__m512i; 2] = cast(*text.get(first as usize..)?.first_chunk::<128>()?);
        // SAFETY: `run` found AVX-512.
        unsafe {
            let bounds = _mm512_sub_epi32(cast(*spans), _mm512_set1_epi32(first as i32));
            if _mm512_cmpgt_epu32_mask(bounds, _mm512_set1_epi32(128)) != 0 {
                return None;
            }
            let lengths = _mm512_sub_epi32(_mm512_srli_epi64::<32>(bounds), bounds);
            let is_short = _mm512_cmplt_epu32_mask(lengths, _mm512_set1_epi32(16));
            let lengths = _mm512_maskz_mov_epi32(is_short, lengths);
            let within = _mm512_and_si512(cast(PLACES), _mm512_set1_epi8(15));
            let mut fours = [low; 2];
            // For each byte of four words, where the low byte of its span's start is.
            const SPANS: [[[u8; 16]; 4]; 2] = [
                [[0; 16], [8; 16], [16; 16], [24; 16]],
                [[32; 16], [40; 16], [48; 16], [56; 16]],
            ];
            for (four, spans) in fours.iter_mut().zip(SPANS) {
                let places = _mm512_add_epi8(_mm512_permutexvar_epi8(cast(spans), bounds), within);
                let used =
                    _mm512_cmplt_epu8_mask(within, _mm512_permutexvar_epi8(cast(spans), lengths));
                *four = _mm512_mask_mov_epi8(
                    _mm512_set1_epi8(-1),
                    used,
                    _mm512_permutex2var_epi8(low, places, high),
                );
            }
            Some(cast(fours))
        }
    }

    #[inline(always)]
    fn pack_bytes(words: &[u32; 64], lengths: &[u32; 64], out: &mut [u8; 320]) -> usize {
        let mut written = 0;
        for (&words, &lengths) in words
            .as_chunks::<16>()
            .0
            .iter()
            .zip(lengths.as_chunks::<16>().0)
        {
            // SAFETY: `run` found AVX-512.
            unsafe {
                let firsts = _mm512_and_si512(cast(PLACES), _mm512_set1_epi8(12));
                let within = _mm512_and_si512(cast(PLACES), _mm512_set1_epi8(3));
                let used =
                    _mm512_cmplt_epu8_mask(within, _mm512_shuffle_epi8(cast(lengths), firsts));
                let packed = Self(_mm512_mask_compress_epi8(cast(words), used, cast(words)));
                out[written..written + 64].copy_from_slice(&packed.to_array());
                written += used.count_ones() as usize;
            }
        }
        written
    }

    #[inline(always)]
    fn write_places(mask: u64, base: u32, out: &mut [u32; 64]) -> usize {
        let count = mask.count_ones() as usize;
        // SAFETY: `run` found AVX-512.
        unsafe {
            // With the zeroing form, Zen 4 would wait for the register's last value.
            let places: [__m128i; 4] =
                cast(_mm512_mask_compress_epi8(cast(PLACES), mask, cast(PLACES)));
            let base = _mm512_set1_epi32(base as i32);
            for (nth, out) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                // Words are seldom so short as to need the second half.
                if nth < 2 || count > 32 {
                    *out = cast(_mm512_add_epi32(base, _mm512_cvtepu8_epi32(places[nth])));
                }
            }
        }
        count
    }

    #[inline(always)]
    fn mix_eight(pairs: [[u64; 2]; 8], [low, high, last]: [u64; 3]) -> [u64; 8] {
        // SAFETY: `run` found AVX-512.
        unsafe {
            macro_rules! product {
                ($halves:expr, $seed:expr) => {{
                    let halves = _mm512_xor_si512($halves, _mm512_set1_epi64($seed as i64));
                    _mm512_mul_epu32(halves, _mm512_srli_epi64::<32>(halves))
                }};
            }
            let [first, second]: [__m512i; 2] = cast(pairs);
            let lows =
                _mm512_permutex2var_epi64(first, cast([0_u64, 2, 4, 6, 8, 10, 12, 14]), second);
            let highs =
                _mm512_permutex2var_epi64(first, cast([1_u64, 3, 5, 7, 9, 11, 13, 15]), second);
            cast(product!(
                _mm512_add_epi64(product!(lows, low), product!(highs, high)),
                last
            ))
        }
    }
}
