//! A hub's database, from the outside.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use comal_e2e::bench::setting;
use comal_e2e::postgres::Postgres;
use comal_e2e::process::{Run, command};
use comal_e2e::scratch;
use serde_json::json;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row};

use crate::swarm::Swarm;

/// Those that snapshots of layers, runs and resources fill.
const INVENTORY: [&str; 7] = ["items", "layers", "runs", "episodes", "resource_lists", "resources", "resource_terms"];

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    Sqlite,
    Postgres,
}

impl Engine {
    /// Both, unless `COMAL_BENCH_SQLITE` or `COMAL_BENCH_POSTGRES` is 0.
    pub fn chosen() -> Vec<Self> {
        [Self::Sqlite, Self::Postgres].into_iter().filter(|it| setting(&it.name().to_uppercase(), 1) > 0).collect()
    }

    pub fn name(self) -> &'static str {
        if self == Self::Sqlite { "sqlite" } else { "postgres" }
    }
}

/// Dropping it frees its disk space.
pub struct Database {
    pub url: String,
    pub folder: PathBuf,
    server: Option<Postgres>,
}

fn start_postgres() -> Postgres {
    let mut server = Postgres::start();
    let buffers = format!("ALTER SYSTEM SET shared_buffers = '{}MB'", setting("BUFFERS_MIB", 128));
    command("psql").args(["--no-psqlrc", &server.url, "--command", &buffers]).succeeds();
    server.restart();
    server
}

impl Database {
    pub fn new(engine: Engine) -> Self {
        let folder = scratch::folder(&scratch::unique("hub"));
        let server = (engine == Engine::Postgres).then(start_postgres);
        let file = || format!("sqlite://{}/hub.db", folder.display());
        Self { url: server.as_ref().map_or_else(file, |server| server.url.clone()), folder, server }
    }

    async fn run(&self, statements: String) -> Vec<sqlx::any::AnyRow> {
        let mut db = AnyConnection::connect(&self.url).await.expect("cannot open the database");
        let rows = db.fetch_all(AssertSqlSafe(statements)).await.expect("a statement failed");
        db.close().await.expect("cannot close the database");
        rows
    }

    async fn number(&self, select: &str) -> i64 {
        self.run(select.into()).await[0].get(0)
    }

    /// As an administrator who has admitted them all leaves it. No hub may be running.
    pub async fn admit(&self, swarm: &Swarm) {
        let rows = Vec::from_iter(swarm.spokes.iter().enumerate().map(|(number, spoke)| {
            let env = ["production", "production", "staging", "test"][number % 4];
            let labels = json!({"env": env, "region": format!("region-{}", number % 13)});
            format!("('{}', '{}', '{labels}', 0, '{}')", spoke.name, spoke.id, spoke.key_fingerprint)
        }));
        self.run(format!("INSERT INTO clusters (name, id, labels, created_at, spoke_key) VALUES {}", rows.join(", ")))
            .await;
        if self.server.is_none() {
            std::fs::copy(self.folder.join("hub.db"), self.folder.join("empty.db")).expect("cannot copy the database");
        }
    }

    /// Until the hub has looked at every change for something to notify of.
    pub async fn until_noticed(&self) {
        let last = self.number("SELECT last_id FROM event_counter").await;
        let deadline = Instant::now() + Duration::from_mins(20);
        while self.number("SELECT COALESCE(MAX(last_event), 0) FROM notify_progress").await < last {
            assert!(Instant::now() < deadline, "the hub does not catch up with its events");
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    /// Does at once what PostgreSQL would do in the minutes after a refill.
    pub async fn settle(&self) {
        for statement in ["VACUUM ANALYZE", "CHECKPOINT"].into_iter().filter(|_| self.server.is_some()) {
            self.run(statement.into()).await;
        }
    }

    pub async fn bytes(&self) -> i64 {
        let select = match self.server {
            Some(_) => "SELECT pg_database_size(current_database())",
            None => "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
        };
        self.number(select).await
    }

    pub async fn inventory_rows(&self) -> i64 {
        let counts = INVENTORY.map(|table| format!("(SELECT COUNT(*) FROM {table})"));
        self.number(&format!("SELECT {}", counts.join(" + "))).await
    }

    /// Loads the inventory's rows again, in one transaction, into empty tables with the same indexes and foreign keys.
    /// Afterwards this is that database. No hub may be running.
    pub async fn time_bulk_load(&mut self) -> Duration {
        let each = |statement: &dyn Fn(&str) -> String| INVENTORY.map(statement).join("\n");
        let folder = self.folder.display().to_string();
        if self.server.is_none() {
            self.url = format!("sqlite://{folder}/empty.db");
            // The cache is that of the hub's writer. Without a WHERE, SQLite may copy pages and not rows.
            let inserts = each(&|table| format!("INSERT INTO main.{table} SELECT * FROM filled.{table} WHERE TRUE;"));
            let setup =
                format!("PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY; ATTACH '{folder}/hub.db' AS filled");
            let started = Instant::now();
            self.run(format!("{setup}; BEGIN; {inserts} COMMIT")).await;
            return started.elapsed();
        }
        let copies = |way: &str| each(&|table| format!("\\copy {table} {way} '{folder}/{table}.copy' (FORMAT binary)"));
        let psql = |script: &str| {
            let flags = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", &self.url];
            command("psql").args(flags).input(script).stdout(std::process::Stdio::null()).status()
        };
        let empty = format!("{}\nTRUNCATE {};\nCHECKPOINT;\n", copies("TO"), INVENTORY.join(", "));
        assert!(psql(&empty).is_ok_and(|status| status.success()), "cannot copy the rows out");
        let started = Instant::now();
        let loaded = psql(&format!("BEGIN;\n{}\nCOMMIT;\n", copies("FROM")));
        assert!(loaded.is_ok_and(|status| status.success()), "cannot copy the rows in");
        started.elapsed()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
