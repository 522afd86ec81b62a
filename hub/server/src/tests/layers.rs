use comal_api::{Cluster, Fleet, Layer, LinkCounts, Page, StatusCounts};
use comal_model::LayerReport;
use comal_model::SyncStatus::{Drifted, Failed, Synced, Unapplied};
use serde_json::{Value, json};

use super::rig::{DIGEST, Database, Spoke, Stream, TestHub, WEB, layer, layer_item, waiting};

on_both_databases!(a_layer_has_its_public_form, layers_are_filtered, layers_are_paged, the_fleet_is_counted);

async fn fleet(db: &Database) -> (TestHub, [Stream; 2]) {
    let hub = TestHub::start(db).await;
    let staging = vec![
        layer_item(layer("web", Drifted)),
        layer_item(LayerReport { path: "Envs/50%_Éco".into(), ..layer("db", Synced) }),
        layer_item(LayerReport { namespace: "ops".into(), ..layer("dns", Failed) }),
    ];
    let (_, staging) = Spoke::online(&hub, staging).await;
    let production = Spoke::join(&hub, "production").await.sync(&hub, vec![layer_item(layer("web", Unapplied))]).await;
    hub.invite(json!({"name": "qa"})).await;
    (hub, [staging, production])
}

async fn a_layer_has_its_public_form(db: Database) {
    let hub = TestHub::start(&db).await;
    let _link = Spoke::online(&hub, [waiting(7), vec![layer_item(layer("new", Synced))]].concat()).await;
    let web: Value = hub.get(WEB).await;
    let expected = json!({
        "/cluster": "staging", "/namespace": "default", "/name": "web", "/state": "PlanNeeded", "/status": "drifted",
        "/message": "", "/checkedAt": null, "/waitingRun": "web-7", "/plan/run": "web-7", "/plan/commit": "",
        "/plan/digest": DIGEST, "/plan/cause": "none", "/plan/add": 0, "/plan/change": 1, "/plan/destroy": 0,
    });
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(web.pointer(pointer), Some(value), "{pointer}");
    }
    assert_eq!(hub.get::<Value>("/layers/staging/default/new").await.get("plan"), Some(&Value::Null));
}

async fn layers_are_filtered(db: Database) {
    let (hub, _links) = fleet(&db).await;
    for (query, expected) in [
        ("cluster=&status=&q=&cursor=", &["production/web", "staging/db", "staging/web", "staging/dns"][..]),
        ("cluster=production", &["production/web"]),
        ("namespace=ops", &["staging/dns"]),
        ("status=Drifted,failed", &["staging/web", "staging/dns"]),
        ("q=WEB", &["production/web", "staging/web"]),
        ("q=staging/default/w", &["staging/web"]),
        ("q=web&status=unapplied", &["production/web"]),
        ("q=%C3%A9CO", &["staging/db"]),
        ("q=%25", &["staging/db"]),
        ("q=w_b", &[]),
        ("cluster=nowhere", &[]),
    ] {
        assert_eq!(hub.layer_names(query).await, expected, "{query}");
    }
}

async fn layers_are_paged(db: Database) {
    let (hub, _links) = fleet(&db).await;
    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(after) = cursor {
        let page: Page<Layer> = hub.get(&format!("/layers?limit=1&cursor={after}")).await;
        assert_eq!(page.items.len(), 1);
        paged.extend(page.items);
        cursor = page.next;
    }
    assert_eq!(paged, hub.get::<Page<Layer>>("/layers").await.items);
}

async fn the_fleet_is_counted(db: Database) {
    let (hub, _links) = fleet(&db).await;
    let clusters = LinkCounts { total: 3, online: 2, offline: 0, pending: 1 };
    let layers = StatusCounts { total: 4, synced: 1, drifted: 1, unapplied: 1, failed: 1, unknown: 0 };
    assert_eq!(hub.get::<Fleet>("/fleet").await, Fleet { clusters, layers });
    let listed = hub.get::<Page<Cluster>>("/clusters").await.items;
    assert_eq!(listed.iter().map(|cluster| cluster.layers.total).collect::<Vec<_>>(), [1, 0, 3]);
}
