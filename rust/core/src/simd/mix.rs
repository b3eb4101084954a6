//! A seeded hash of sixteen bytes, made of products of 32-bit halves so that vectors can do it.

#[inline(always)]
pub fn mix([low, high]: [u64; 2], seeds: [u64; 3]) -> u64 {
    let product = |halves: u64| (halves >> 32) * (halves & 0xFFFF_FFFF);
    product(product(low ^ seeds[0]).wrapping_add(product(high ^ seeds[1])) ^ seeds[2])
}
