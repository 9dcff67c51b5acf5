//! The single writer. Each way of writing the handoff is a short recipe over a `Transaction`: see `recipes`.

mod archive;
mod blocks;
mod commit;
mod file;
pub mod file_owner;
mod homes;
mod identity;
mod inherit;
mod load;
mod locate;
mod lock;
mod options;
mod recipes;
mod reconcile;
mod roll;
mod stored;
mod trailers;
mod transaction;
mod work;

pub use lock::{Locked, Patience, Scanning, retry};
pub use options::{HeadCommit, OpenOptions};
pub use recipes::{Changed, HookRefresh};
pub use roll::IfFinalized;
pub use stored::Stored;
pub use transaction::Transaction;
