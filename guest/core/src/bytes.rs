//! Bounds-checked reads of fixed-size integers.

fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

pub fn be16(bytes: &[u8], at: usize) -> Option<usize> {
    array(bytes, at).map(|b| u16::from_be_bytes(b).into())
}

pub fn le16(bytes: &[u8], at: usize) -> Option<usize> {
    array(bytes, at).map(|b| u16::from_le_bytes(b).into())
}

pub fn be32(bytes: &[u8], at: usize) -> Option<usize> {
    array(bytes, at).map(|b| u32::from_be_bytes(b) as usize)
}

pub fn le32(bytes: &[u8], at: usize) -> Option<usize> {
    array(bytes, at).map(|b| u32::from_le_bytes(b) as usize)
}

/// `len` bytes from `at`, without the overflow that `at + len` risks in a 32-bit guest.
pub fn slice(bytes: &[u8], at: usize, len: usize) -> Option<&[u8]> {
    bytes.get(at..)?.get(..len)
}

/// Gives what there is of `len` bytes from `at`.
pub fn up_to(bytes: &[u8], at: usize, len: usize) -> &[u8] {
    let rest = bytes.get(at..).unwrap_or_default();
    &rest[..len.min(rest.len())]
}

pub fn contains(bytes: &[u8], needle: &[u8]) -> bool {
    memchr::memmem::find(bytes, needle).is_some()
}

/// The parts before and after the first NUL.
pub fn split_at_nul(bytes: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(0, bytes).map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + 1..]))
}

/// `a == b`. The guest's `memcmp` goes byte by byte, which is too slow for rows of pixels.
pub fn equal(a: &[u8], b: &[u8]) -> bool {
    use wide::u8x16;
    let ((wide_a, rest_a), (wide_b, rest_b)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
    let same = |(a, b): (&[u8; 64], &[u8; 64])| {
        let (a, b): ([u8x16; 4], [u8x16; 4]) = (bytemuck::cast(*a), bytemuck::cast(*b));
        (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]) == u8x16::ZERO
    };
    a.len() == b.len() && wide_a.iter().zip(wide_b).all(same) && rest_a == rest_b
}
