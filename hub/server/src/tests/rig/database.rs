use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, Row};
use tempfile::TempDir;
use url::Url;
use uuid::Uuid;

use crate::clock::Clock;
use crate::db::{Location, Store};

/// Only a test that hangs gets near it.
const DEADLINE: Duration = Duration::from_secs(120);

/// An empty database, and a data folder to go with it.
#[derive(Clone)]
pub struct Database {
    pub url: String,
    pub clock: Clock,
    folder: Arc<TempDir>,
}

impl Database {
    fn new(url: String) -> Self {
        // The name has all that needs escaping in a database's URL.
        let folder = tempfile::Builder::new().prefix("comal hub%41?#").tempdir().unwrap();
        Self { url, clock: Clock::default(), folder: folder.into() }
    }

    /// With the same data folder.
    pub fn beside_on_sqlite(&self) -> Self {
        Self { url: String::new(), ..self.clone() }
    }

    pub fn data_dir(&self) -> &Path {
        self.folder.path()
    }

    pub fn is_postgres(&self) -> bool {
        !self.url.is_empty()
    }

    pub async fn open(&self) -> anyhow::Result<Store> {
        Store::open(&Location::parse(Some(&self.url), self.data_dir().join("hub.db"))?, self.clock.clone()).await
    }

    /// Gives an empty PostgreSQL the clusters `1` to `20`, runs `fill`, and checks the index that it picks for each
    /// statement. A parameter stands for its own number.
    pub async fn assert_indexes(&self, fill: &'static str, expected: &[(&str, &str)]) {
        self.open().await.unwrap().close().await;
        let mut db = PgConnection::connect(&self.url).await.unwrap();
        let clusters = "INSERT INTO clusters (name, id, labels, created_at)
            SELECT c::text, c::text, '{}', 0 FROM generate_series(1, 20) c";
        for statement in [clusters, fill, "ANALYZE; SET enable_seqscan = off"] {
            db.execute(statement).await.unwrap();
        }
        for (statement, index) in expected {
            let bound =
                (1..=9).fold(statement.to_string(), |text, n| text.replace(&format!("${n}"), &format!("'{n}'")));
            let rows = db.fetch_all(AssertSqlSafe(format!("EXPLAIN {bound}"))).await.unwrap();
            let plan: Vec<String> = rows.iter().map(|row| row.get(0)).collect();
            let scans: Vec<_> = plan.iter().filter(|line| line.contains("Index") && line.contains("Scan")).collect();
            assert!(!scans.is_empty() && scans.iter().all(|scan| scan.contains(index)), "{plan:#?}");
        }
    }
}

pub async fn on_sqlite(test: impl AsyncFnOnce(Database)) {
    within_deadline(test(Database::new(String::new()))).await;
}

pub async fn on_postgres(test: impl AsyncFnOnce(Database)) {
    let Some(server) = std::env::var("COMAL_TEST_POSTGRES").ok().filter(|url| !url.is_empty()) else {
        assert!(std::env::var_os("CI").is_none(), "in CI, set COMAL_TEST_POSTGRES to a PostgreSQL superuser's URL");
        return eprintln!("skipped: COMAL_TEST_POSTGRES is not set");
    };
    comal_wire::tls::install_provider();
    let name = format!("comal_test_{}", Uuid::new_v4().simple());
    let mut admin = PgConnection::connect(&server).await.expect("COMAL_TEST_POSTGRES should be reachable");
    admin.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
    let mut url = Url::parse(&server).unwrap();
    url.set_path(&name);
    let result = AssertUnwindSafe(within_deadline(test(Database::new(url.into())))).catch_unwind().await;
    admin.execute(AssertSqlSafe(format!("DROP DATABASE {name} WITH (FORCE)"))).await.unwrap();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

async fn within_deadline(test: impl Future<Output = ()>) {
    comal_wire::tls::install_provider();
    tokio::time::timeout(DEADLINE, test).await.expect("the test should not hang");
}
