use std::pin::pin;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use futures::{Stream, StreamExt, stream};
use kube::core::DeserializeGuard;
use kube::runtime::WatchStreamExt;
use kube::runtime::events::EventType;
use kube::runtime::reflector::{ObjectRef, Store, store::Writer};
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client, Resource};

use super::groups::{Grouping, Groups};
use super::{Object, Subscribers};

/// A page is parsed whole, with the `managedFields` that are most of each object.
const PAGE_SIZE: u32 = 50;

/// One watch of a kind, shared by all its readers. Its objects have no `managedFields`.
///
/// kube's shared streams leave out deletions, which Leases and the hub's inventory depend on.
#[derive(Clone)]
pub struct Cache<K: Object> {
    store: Store<K>,
    groups: Arc<RwLock<Groups<K>>>,
    subscribers: Subscribers<Arc<K>>,
}

impl<K: Object> Cache<K> {
    /// Returns once the first listing is in.
    pub async fn start(client: &Client, config: watcher::Config) -> anyhow::Result<Self> {
        Self::start_grouped(client, config, |_| Vec::new(), |_| ()).await
    }

    /// `shrink` gets each object before it is kept.
    pub async fn start_grouped(
        client: &Client,
        config: watcher::Config,
        by: Grouping<K>,
        shrink: impl FnMut(&mut K) + Send + 'static,
    ) -> anyhow::Result<Self> {
        super::check_access::<K>(client).await?;
        let (writer, groups) = (Writer::default(), Arc::new(RwLock::new(Groups::new(by))));
        let cache = Self { store: writer.as_reader(), groups, subscribers: Subscribers::default() };
        tokio::spawn(cache.clone().follow(client.clone(), config.page_size(PAGE_SIZE), writer, shrink));
        cache.store.wait_until_ready().await?;
        Ok(cache)
    }

    pub fn store(&self) -> Store<K> {
        self.store.clone()
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<K>> {
        self.store.get(&ObjectRef::new(name).within(namespace))
    }

    pub fn filter(&self, keep: impl Fn(&K) -> bool) -> Vec<Arc<K>> {
        self.store.state_filter(keep)
    }

    /// The whole cache stands still while this is kept.
    pub fn groups(&self) -> RwLockReadGuard<'_, Groups<K>> {
        self.groups.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each object that changes or goes from now on, after the cache shows it.
    pub fn changes(&self) -> impl Stream<Item = Arc<K>> + use<K> {
        self.subscribers.subscribe()
    }

    /// Every object now, and then [`Self::changes`].
    pub fn all_then_changes(&self) -> impl Stream<Item = Arc<K>> + use<K> {
        let changes = self.changes();
        stream::iter(self.store.state()).chain(changes)
    }

    async fn follow(
        self,
        client: Client,
        config: watcher::Config,
        mut writer: Writer<K>,
        mut shrink: impl FnMut(&mut K),
    ) {
        let mut events =
            pin!(watcher::watcher(Api::<DeserializeGuard<K>>::all(client.clone()), config).default_backoff());
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => {
                    if let Some(event) = self.readable(&client, event).await {
                        self.apply(&mut writer, event.modify(&mut shrink));
                    }
                }
                Err(error) => tracing::warn!(%error, "the watch of {} broke; resuming", K::plural(&())),
            }
        }
    }

    /// An object that cannot be read is reported and treated as absent, so the others go on.
    async fn readable(&self, client: &Client, event: Event<DeserializeGuard<K>>) -> Option<Event<K>> {
        let (unreadable, listing) = match event {
            Event::Init => return Some(Event::Init),
            Event::InitDone => return Some(Event::InitDone),
            Event::InitApply(DeserializeGuard(Ok(object))) => return Some(Event::InitApply(object)),
            Event::Apply(DeserializeGuard(Ok(object))) => return Some(Event::Apply(object)),
            Event::Delete(guard) => return guard.0.ok().map(Event::Delete),
            Event::InitApply(guard) => (guard, true),
            Event::Apply(guard) => (guard, false),
        };
        let (namespace, name) = (unreadable.meta().namespace.as_deref()?, unreadable.meta().name.as_deref()?);
        let note = format!("comal cannot read this {}: {}", K::kind(&()), unreadable.0.as_ref().err()?);
        tracing::warn!(namespace, name, "{note}");
        super::announce(client, &unreadable, EventType::Warning, "Unreadable", &note).await;
        self.get(namespace, name).filter(|_| !listing).map(|cached| Event::Delete(K::clone(&cached)))
    }

    fn apply(&self, writer: &mut Writer<K>, event: Event<K>) {
        let event = event.modify(|object| object.meta_mut().managed_fields = None);
        let affected = || match &event {
            Event::Init | Event::InitApply(_) => Vec::new(),
            Event::Apply(object) | Event::Delete(object) => {
                Vec::from_iter(self.store.get(&ObjectRef::from_obj(object)))
            }
            Event::InitDone => self.store.state(),
        };
        let mut groups = self.groups.write().unwrap_or_else(PoisonError::into_inner);
        let before = affected();
        writer.apply_watcher_event(&event);
        let after = affected();
        match event {
            Event::InitDone => groups.clear(),
            _ => before.iter().for_each(|object| groups.remove(object)),
        }
        after.iter().for_each(|object| groups.insert(object));
        drop(groups);
        let touched = match event {
            Event::Delete(object) => vec![Arc::new(object)],
            // A new listing hides what went while the watch was down, so the old objects count too.
            Event::InitDone => [before, after].concat(),
            Event::Init | Event::InitApply(_) | Event::Apply(_) => after,
        };
        touched.iter().for_each(|object| self.subscribers.publish(object));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::atomic::{AtomicBool, Ordering};

    use axum::extract::Query;
    use k8s_openapi::api::core::v1::Pod;
    use kube::ResourceExt;
    use serde_json::json;
    use tokio::sync::Notify;

    use super::*;

    /// A real API server keeps minutes of history, so a fake one answers as it would after that.
    #[tokio::test]
    async fn a_watch_that_is_too_old_lists_again_and_tells_what_went_meanwhile() {
        static EXPIRE: Notify = Notify::const_new();
        static HAS_EXPIRED: AtomicBool = AtomicBool::new(false);
        let pods = async |Query(query): Query<HashMap<String, String>>| {
            if query.contains_key("watch") {
                EXPIRE.notified().await;
                HAS_EXPIRED.store(true, Ordering::SeqCst);
                let gone = json!({"status": "Failure", "reason": "Expired", "message": "too old", "code": 410});
                return format!("{}\n", json!({"type": "ERROR", "object": gone}));
            }
            let name = if HAS_EXPIRED.load(Ordering::SeqCst) { "new" } else { "old" };
            let pod = json!({"metadata": {"namespace": "a", "name": name, "managedFields": [{"manager": "m"}]}});
            json!({"metadata": {"resourceVersion": "1"}, "items": [pod]}).to_string()
        };
        let server = axum::Router::new().route("/api/v1/pods", axum::routing::get(pods));
        let client = Client::new(server, "a");
        let cache =
            Cache::<Pod>::start_grouped(&client, Default::default(), |_| vec!["all".into()], |_| ()).await.unwrap();
        let changes = cache.changes();
        EXPIRE.notify_one();
        assert_eq!(changes.take(2).map(|pod| pod.name_any()).collect::<Vec<_>>().await, ["old", "new"]);
        assert!(cache.get("a", "old").is_none());
        assert_eq!(cache.groups().get("a", "all"), [cache.get("a", "new").unwrap()]);
        assert_eq!(cache.get("a", "new").unwrap().metadata.managed_fields, None);
    }

    #[test]
    fn groups_follow_an_object_as_it_changes_and_goes() {
        let pod = |name: &str, node: &str| -> Pod {
            let spec = json!({"nodeName": node, "containers": []});
            serde_json::from_value(json!({"metadata": {"namespace": "a", "name": name}, "spec": spec})).unwrap()
        };
        let by_node = Groups::new(|pod: &Pod| pod.spec.iter().filter_map(|spec| spec.node_name.clone()).collect());
        let (mut writer, groups) = (Writer::default(), Arc::new(RwLock::new(by_node)));
        let cache = Cache { store: writer.as_reader(), groups, subscribers: Subscribers::default() };
        for (event, expected) in [
            (Event::Apply(pod("p", "x")), ["p", ""]),
            (Event::Apply(pod("q", "x")), ["pq", ""]),
            (Event::Apply(pod("p", "y")), ["q", "p"]),
            // The last state that it had may be one that the cache never saw.
            (Event::Delete(pod("q", "y")), ["", "p"]),
        ] {
            cache.apply(&mut writer, event);
            let names = |node| cache.groups().get("a", node).iter().map(|pod| pod.name_any()).collect::<String>();
            assert_eq!(["x", "y"].map(names), expected);
        }
        assert!(cache.groups().get("b", "y").is_empty());
    }
}
