//! `comal cluster add` and `comal clusters`.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use comal_api::{Cluster, Invitation, NewCluster};
use jiff::Timestamp;
use serde_json::Value;

use crate::args::{AddCluster, Format};
use crate::hub::Hub;
use crate::terminal::{self, one_line, relative, table};

pub async fn add(hub: &Hub, AddCluster { name, labels, rejoin }: AddCluster, format: Format) -> Result<()> {
    let cluster = NewCluster { name, labels: distinct(labels)?, rejoin };
    if format == Format::Json {
        return terminal::print_json(&hub.add_cluster::<Value>(&cluster).await?).map(drop);
    }
    let Invitation { name, expires_at, helm, .. } = hub.add_cluster(&cluster).await?;
    terminal::note(&format!("Run this against {}. Its token works once, until {expires_at:.0}.", one_line(&name)));
    terminal::print(&(one_line(&helm) + "\n")).map(drop)
}

fn distinct(pairs: Vec<(String, String)>) -> Result<BTreeMap<String, String>> {
    let mut labels = BTreeMap::new();
    for (key, value) in pairs {
        if let Some(other) = labels.insert(key.clone(), value.clone()).filter(|other| *other != value) {
            bail!("the label {key} is given as both `{other}` and `{value}`; keep one");
        }
    }
    Ok(labels)
}

pub async fn list(hub: &Hub, format: Format) -> Result<()> {
    if format == Format::Json {
        return terminal::print_json(&hub.clusters::<Value>().await?).map(drop);
    }
    let clusters = hub.clusters().await?;
    if clusters.is_empty() {
        terminal::note("No clusters yet. Add one with `comal cluster add NAME`.");
        return Ok(());
    }
    terminal::print(&render(&clusters, Timestamp::now())).map(drop)
}

fn render(clusters: &[Cluster], now: Timestamp) -> String {
    let header =
        ["NAME", "LINK", "SEEN", "LAYERS", "DRIFTED", "UNAPPLIED", "FAILED", "UNKNOWN", "HUB-MAY", "VERSION", "LABELS"];
    let rows = clusters.iter().map(|cluster| {
        [
            cluster.name.clone(),
            cluster.link.to_string(),
            cluster.last_seen_at.map_or("never".into(), |time| relative(time, now)),
            cluster.layers.total.to_string(),
            cluster.layers.drifted.to_string(),
            cluster.layers.unapplied.to_string(),
            cluster.layers.failed.to_string(),
            cluster.layers.unknown.to_string(),
            cluster.hub_access.map(|access| access.to_string()).unwrap_or_default(),
            cluster.version.clone(),
            cluster.labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","),
        ]
    });
    table(header, rows)
}

#[cfg(test)]
mod tests {
    use comal_api::{Link, StatusCounts};
    use comal_model::HubAccess;

    use super::*;
    use crate::fixtures::{NOW, minutes_ago};

    #[test]
    fn clusters_are_listed_with_their_link_and_their_trouble() {
        let pending = Cluster {
            name: "edge".into(),
            labels: BTreeMap::new(),
            link: Link::Pending,
            created_at: NOW,
            last_seen_at: None,
            version: String::new(),
            hub_access: None,
            withholds_values: false,
            layers: StatusCounts::default(),
        };
        let offline = Cluster {
            name: "production".into(),
            labels: [("env".into(), "production".into()), ("region".into(), "eu".into())].into(),
            link: Link::Offline,
            last_seen_at: minutes_ago(180),
            version: "0.1.0".into(),
            hub_access: Some(HubAccess::Plan),
            layers: StatusCounts { total: 12, unknown: 12, ..StatusCounts::default() },
            ..pending.clone()
        };
        insta::assert_snapshot!(render(&[pending, offline], NOW));
    }

    #[test]
    fn a_label_has_one_value() {
        let twice = |second: &str| distinct(vec![("env".into(), "a".into()), ("env".into(), second.into())]);
        assert_eq!(twice("a").unwrap().len(), 1);
        assert_eq!(twice("b").unwrap_err().to_string(), "the label env is given as both `a` and `b`; keep one");
    }
}
