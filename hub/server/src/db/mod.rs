//! One set of queries for SQLite and PostgreSQL. Each feature adds its own methods to [`Store`].

mod checkpoint;
mod location;
pub mod migrate;
mod rows;
mod sql;
mod wakeups;
mod write;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
pub use location::Location;
pub use rows::Lookup;
pub use sql::{Sql, Value};
use sqlx::any::AnyPoolOptions;
use sqlx::{Any, AnyConnection, AnyPool, Connection, Executor, Transaction};
use wakeups::Wakeups;
pub use write::Write;

use crate::clock::Clock;
use crate::error::Result;
use crate::overview::Census;

const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(20);
/// A connection was pinged as it went back to its pool. For this long, another ping would only double the round trips.
const TRUSTED_IDLE: Duration = Duration::from_millis(100);
const SQLITE_READERS: u32 = 5;
/// For readers, and as many for writers, so that a fleet that reconnects does not keep users waiting for one.
const POSTGRES_CONNECTIONS: u32 = 8;
/// The size limit gives back the space of a log that grew while readers overlapped.
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 20000; PRAGMA journal_size_limit = 67108864";
/// A group of snapshots fits in its cache. It leaves most checkpoints to [`Store::make_checkpoints`].
const SQLITE_WRITER_SETUP: &str = "PRAGMA busy_timeout = 20000; PRAGMA journal_size_limit = 67108864;
    PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 12000";

/// A replica whose node is lost in a transaction would hold its locks, and stop all others, until TCP gives up.
const POSTGRES_SETUP: &str = "SET idle_in_transaction_session_timeout = '15s'";
/// For a transaction that waits for a file or a pipe.
pub const NO_IDLE_LIMIT: &str = "SET LOCAL idle_in_transaction_session_timeout = 0";

pub struct Store {
    readers: AnyPool,
    /// With SQLite, one connection, for which writers queue fairly.
    writers: AnyPool,
    location: Location,
    wakeups: Arc<Wakeups>,
    clock: Clock,
    pub census: Census,
}

impl Store {
    /// Connects, and brings the schema up to date.
    pub async fn open(location: &Location, clock: Clock) -> anyhow::Result<Self> {
        Self::connect_to(location, clock, true).await
    }

    /// Leaves the schema as it is, so that a later hub can take the backup before an upgrade.
    pub async fn open_unchanged(location: &Location) -> anyhow::Result<Self> {
        Self::connect_to(location, Clock::default(), false).await
    }

    async fn connect_to(location: &Location, clock: Clock, upgrades: bool) -> anyhow::Result<Self> {
        let failure = || format!("cannot open {location}; check --database");
        let url = location.prepare().with_context(failure)?;
        sqlx::any::install_default_drivers();
        // A pool would retry, and hide the cause behind its timeout.
        let connecting = tokio::time::timeout(ACQUIRE_TIMEOUT, AnyConnection::connect(&url));
        let mut first = connecting.await.with_context(failure)?.map_err(plain).with_context(failure)?;
        if !location.is_postgres() {
            first.execute("PRAGMA journal_mode = WAL").await.map_err(plain).with_context(failure)?;
        }
        if upgrades {
            migrate::run(&mut first, location).await?;
        }
        first.close().await?;

        let pool = |size, setup: &'static str| {
            let options = AnyPoolOptions::new().max_connections(size).acquire_timeout(ACQUIRE_TIMEOUT);
            options
                .test_before_acquire(false)
                .before_acquire(|idle, facts| {
                    Box::pin(async move {
                        if facts.idle_for > TRUSTED_IDLE { idle.ping().await.map(|()| true) } else { Ok(true) }
                    })
                })
                .after_connect(move |new, _| Box::pin(async move { new.execute(setup).await.map(drop) }))
                .connect_lazy(&url)
        };
        let (readers, writers) = if location.is_postgres() {
            (pool(POSTGRES_CONNECTIONS, POSTGRES_SETUP)?, pool(POSTGRES_CONNECTIONS, POSTGRES_SETUP)?)
        } else {
            (pool(SQLITE_READERS, SQLITE_SETUP)?, pool(1, SQLITE_WRITER_SETUP)?)
        };
        Ok(Self {
            readers,
            writers,
            location: location.clone(),
            wakeups: Arc::default(),
            clock,
            census: Census::default(),
        })
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// For queries that change nothing. The others go through [`Store::write`].
    pub fn read(&self) -> &AnyPool {
        &self.readers
    }

    /// For several queries that must see one moment.
    pub async fn snapshot(&self) -> Result<Transaction<'static, Any>> {
        begin(&self.readers, if self.is_shared() { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" } else { "BEGIN" })
            .await
    }

    /// Other replicas may be using the database.
    pub fn is_shared(&self) -> bool {
        self.location.is_postgres()
    }

    pub async fn check(&self) -> Result<()> {
        Sql::new("SELECT 1").run(self.read()).await.map(drop)
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

/// In a task of its own: if sqlx is cancelled during a BEGIN, the connection returns to the pool in that transaction.
async fn begin(pool: &AnyPool, statement: &'static str) -> Result<Transaction<'static, Any>> {
    let pool = pool.clone();
    Ok(tokio::spawn(async move { pool.begin_with(statement).await }).await.map_err(anyhow::Error::new)??)
}

/// sqlx's errors print their source, which a chain of causes would then repeat.
fn plain(error: impl std::error::Error) -> anyhow::Error {
    anyhow::Error::msg(error.to_string())
}
