//! Converts between gix's object ids and ours.

use anyhow::{Context, Result};

use crate::model::{Mode, ObjectId, Version};

/// Fails for the null id.
pub(super) fn ours(id: &gix::oid) -> Result<ObjectId> {
    ObjectId::parse(&id.to_string()).context("null object id")
}

pub(super) fn theirs(id: &ObjectId) -> Result<gix::ObjectId> {
    Ok(gix::ObjectId::from_hex(id.as_str().as_bytes())?)
}

/// Returns `None` for a folder or an absent file.
pub(super) fn version(bits: impl Into<u32>, id: &gix::oid) -> Option<Version> {
    Some(Version {
        id: ours(id).ok()?,
        mode: Mode::from_bits(bits.into())?,
    })
}
