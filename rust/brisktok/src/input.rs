//! What is encoded: one text, or a pair.

/// One text, or a pair such as a question and a passage.
///
/// Calls take anything that converts into it: a reference to a string, or a tuple of two.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a>(brisktok_core::Input<'a>);

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Input<'a> {
    #[inline]
    fn from(text: &'a T) -> Self {
        Self(text.as_ref().into())
    }
}

impl<'a, A: AsRef<str> + ?Sized, B: AsRef<str> + ?Sized> From<(&'a A, &'a B)> for Input<'a> {
    #[inline]
    fn from(pair: (&'a A, &'a B)) -> Self {
        Self(brisktok_core::Input {
            first: pair.0.as_ref().into(),
            second: Some(pair.1.as_ref().into()),
        })
    }
}

#[inline]
pub(crate) fn for_engine<'a>(input: impl Into<Input<'a>>) -> brisktok_core::Input<'a> {
    input.into().0
}

pub(crate) fn as_texts(texts: &[impl AsRef<str>]) -> Vec<brisktok_core::Text<'_>> {
    texts.iter().map(|text| text.as_ref().into()).collect()
}
