//! `comal layers` and `comal show`.

mod list;
mod show;

pub use list::list;
pub use show::show;
