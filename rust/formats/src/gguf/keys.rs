//! Laying out a header's keys and values.

use super::{MAGIC, full_key, tag};

const VERSION: u32 = 3;
const ALIGNMENT: usize = 32;

#[derive(Default)]
pub(super) struct Keys {
    count: u64,
    bytes: Vec<u8>,
}

impl Keys {
    pub fn string(&mut self, key: &str, value: &str) {
        self.start(key, tag::STRING);
        self.bytes.extend(string(value));
    }

    pub fn whole(&mut self, key: &str, value: u32) {
        self.start(key, tag::U32);
        self.bytes.extend(value.to_le_bytes());
    }

    pub fn flag(&mut self, key: &str, value: bool) {
        self.start(key, tag::BOOL);
        self.bytes.push(value.into());
    }

    pub fn strings(&mut self, key: &str, values: impl ExactSizeIterator<Item: AsRef<str>>) {
        self.array(key, tag::STRING, values.map(|value| string(value.as_ref())));
    }

    pub fn array(&mut self, key: &str, tag: u32, items: impl ExactSizeIterator<Item: AsRef<[u8]>>) {
        self.start(key, tag::ARRAY);
        self.bytes.extend(tag.to_le_bytes());
        self.bytes.extend((items.len() as u64).to_le_bytes());
        items.for_each(|item| self.bytes.extend_from_slice(item.as_ref()));
    }

    fn start(&mut self, key: &str, tag: u32) {
        self.count += 1;
        self.bytes.extend(string(&full_key(key)));
        self.bytes.extend(tag.to_le_bytes());
    }

    /// A whole file, with no tensors.
    pub fn into_file(self) -> Vec<u8> {
        let (version, tensors) = (VERSION.to_le_bytes(), 0_u64.to_le_bytes());
        let mut file = [
            &MAGIC[..],
            &version,
            &tensors,
            &self.count.to_le_bytes(),
            &self.bytes,
        ]
        .concat();
        file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
        file
    }
}

fn string(text: &str) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}
