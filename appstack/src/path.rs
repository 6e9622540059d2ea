//! Field paths that cost nothing until they are printed.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

pub const SPEC: Path<'static> = Path::Field(&Path::Root, "spec");

impl<'a> Path<'a> {
    pub const fn field(&'a self, name: &'a str) -> Self {
        Self::Field(self, name)
    }

    pub const fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }

    pub fn pointer(&self) -> json_patch::jsonptr::PointerBuf {
        match *self {
            Self::Root => json_patch::jsonptr::PointerBuf::new(),
            Self::Field(parent, name) => parent.pointer().with_trailing_token(name),
            Self::Index(parent, index) => parent.pointer().with_trailing_token(index),
        }
    }
}

/// As Kubernetes prints them: `spec.env[0].name`, `spec.resources.limits[nvidia.com/gpu]`.
impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Root => Ok(()),
            Self::Field(Self::Root, name) => write!(f, "{}", name.escape_debug()),
            Self::Field(parent, name) if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => {
                write!(f, "{parent}.{name}")
            }
            Self::Field(parent, key) => write!(f, "{parent}[{}]", key.escape_debug()),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}
