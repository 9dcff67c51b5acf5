//! The single writer. Each way of writing the handoff is a short recipe over a `Transaction`: see `recipes`.

mod archive;
mod blocks;
pub mod custody;
mod identity;
mod inherit;
mod load;
mod locate;
mod lock;
mod opening;
mod recipes;
mod reconcile;
mod replace;
mod roll;
mod trailers;
mod transaction;
mod work;

pub use lock::{Locked, Patience, Scanning, retry};
pub use opening::{HeadCommit, Opening};
pub use recipes::{Changed, HookRefresh};
pub use roll::IfFinalized;
pub use transaction::Transaction;
