//! The pure parts.

use std::time::Duration;

use comal_api::NotifierEvent::{ApplyFailed, ApprovalNeeded, DriftFound, DriftGone, HealingStopped, PerpetualDiff};
use comal_api::{NotificationData, NotificationItem, NotifierSpec};
use comal_model::RunPhase::AwaitingApproval;
use comal_model::SyncStatus::{Failed, Synced, Unapplied, Unknown};
use comal_model::{
    Approval, Cause, Clearance, Healing, HealingState, LayerReport, Level, PolicyVerdict, RunPhase, RunReport,
};
use jiff::Timestamp;
use serde_json::Value;

use super::rig::{KEY, drifted};
use crate::notify::decide::{Marks, Observed};
use crate::notify::deliver::{Fate, judge};
use crate::notify::send::{Failure, retry_after};
use crate::notify::signature::sign;
use crate::notify::slack::render;
use crate::tests::rig::{layer, run};

fn observed(layer: LayerReport, runs: Vec<RunReport>) -> Observed {
    Observed { cluster: "a".into(), added_at: Timestamp::UNIX_EPOCH, layer, runs }
}

#[test]
fn only_a_plan_changes_what_is_known_of_drift() {
    let mut pushed = drifted("web", "b");
    pushed.plan.as_mut().unwrap().cause = Cause::Both;
    for (rule, known, layer, event, mark) in [
        ("new", None, drifted("web", "a"), Some(DriftFound), Some("a")),
        ("the same", Some("a"), drifted("web", "a"), None, Some("a")),
        ("other drift", Some("a"), drifted("web", "b"), Some(DriftFound), Some("b")),
        ("a push on top", Some("a"), pushed.clone(), None, Some("a")),
        ("new, with a push", None, pushed, Some(DriftFound), Some("b")),
        ("a failed check", Some("a"), layer("web", Failed), None, Some("a")),
        ("overdue", Some("a"), layer("web", Unknown), None, Some("a")),
        ("undone", Some("a"), layer("web", Synced), Some(DriftGone), None),
        ("only the code is ahead", Some("a"), layer("web", Unapplied), Some(DriftGone), None),
        ("never drifted", None, layer("web", Synced), None, None),
    ] {
        let news = observed(layer, vec![]).news(&Marks { drift: known.map(Into::into), ..Marks::default() });
        assert_eq!((news.notices.first().map(|it| it.event), news.marks.drift.as_deref()), (event, mark), "{rule}");
    }
}

#[test]
fn stopped_healing_and_a_perpetual_diff_are_news_once() {
    let mut web = layer("web", Unapplied);
    web.drift.perpetual = true;
    web.drift.healing =
        Some(Healing { state: HealingState::Stopped, message: "hpa keeps".into(), ..Default::default() });
    let first = observed(web.clone(), vec![]).news(&Marks::default());
    assert_eq!(Vec::from_iter(first.notices.iter().map(|it| it.event)), [HealingStopped, PerpetualDiff]);
    assert_eq!(first.notices[0].item.message, "hpa keeps");
    assert_eq!(observed(web, vec![]).news(&first.marks).notices, []);
    assert_eq!(observed(layer("web", Synced), vec![]).news(&first.marks).marks, Marks::default());
}

#[test]
fn a_run_is_news_only_if_a_person_has_something_to_do() {
    let web = || layer("web", Unapplied);
    let verdicts = vec![PolicyVerdict { policy: "p".into(), level: Level::Deny, message: String::new() }];
    let denied = RunReport { clearance: Clearance { verdicts, ..Default::default() }, ..run(1, AwaitingApproval) };
    let failed = RunReport { approval: Some(Approval::default()), ..run(1, RunPhase::Failed) };
    for (rule, layer, run, event) in [
        ("waits", web(), run(1, AwaitingApproval), Some(ApprovalNeeded)),
        ("denied", web(), denied, None),
        ("held", LayerReport { auto_apply: true, held: "a freeze".into(), ..web() }, run(1, AwaitingApproval), None),
        ("beyond autoApply", LayerReport { auto_apply: true, ..web() }, run(1, AwaitingApproval), Some(ApprovalNeeded)),
        ("its plan failed", web(), run(1, RunPhase::Failed), None),
        ("its apply failed", web(), failed.clone(), Some(ApplyFailed)),
        ("before the cluster was added", web(), RunReport { finished_at: Some(Timestamp::MIN), ..failed }, None),
    ] {
        assert_eq!(
            observed(layer, vec![run]).news(&Marks::default()).notices.first().map(|it| it.event),
            event,
            "{rule}"
        );
    }
}

#[test]
fn signatures_match_the_reference_libraries() {
    let sign = |keys: &str| sign(keys, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, r#"{"test": 2432232314}"#);
    let expected = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=";
    assert_eq!(sign(KEY).unwrap(), expected);
    assert_eq!(sign(&format!("{KEY}\r\n{KEY}\n")).unwrap(), format!("{expected} {expected}"));
    for keys in ["", "whsec_", "whsec_c2hvcnQ=", &KEY[6..], &format!("{KEY}\nother")] {
        assert_eq!(sign(keys), None, "{keys}");
    }
}

#[test]
fn retries_slow_down_and_obey_the_receiver() {
    for (attempt, asked, least, most) in [
        (1, None, 5, 7),
        (3, None, 20, 25),
        (900, None, 600, 750),
        (1, Some(90), 90, 90),
        (1, Some(u64::MAX), 86400, 86400),
    ] {
        let failure = Failure { retry_after: asked.map(Duration::from_secs), ..Failure::default() };
        let (fate, pause) = judge(&NotifierSpec::default(), &Err(failure), attempt, false);
        assert!(fate == Fate::Kept && (least..=most).contains(&pause.as_secs()), "{attempt}: {pause:?}");
    }
    let now = "2015-10-21T07:27:00Z".parse().unwrap();
    for (header, seconds) in
        [("30", Some(30)), ("Wed, 21 Oct 2015 07:28:00 GMT", Some(60)), ("-1", None), ("soon", None)]
    {
        assert_eq!(retry_after(header, now), seconds.map(Duration::from_secs), "{header}");
    }
}

/// Every text object, as its type and text.
fn texts(json: &Value) -> Vec<(&str, &str)> {
    let blocks = json["blocks"].as_array().unwrap().iter();
    let objects = blocks.map(|block| block.get("text").unwrap_or(&block["elements"][0]));
    objects.map(|text| (text["type"].as_str().unwrap(), text["text"].as_str().unwrap())).collect()
}

#[test]
fn names_and_messages_stay_text_in_slack() {
    let markup = "<!channel> <@U1> <https://example.com|here> *bold* @here\n\u{202e}&".repeat(100);
    let item = |name: &str| NotificationItem {
        cluster: "a".into(),
        namespace: "b".into(),
        name: name.into(),
        message: markup.clone(),
        url: Some("https://comal.example/layers/a/b/web".into()),
        plan: None,
    };
    let items = [item("web")].into_iter().chain(std::iter::repeat_n(item("x><!here"), 249)).collect();
    let message = render(&NotificationData { notifier: "ops".into(), summary: markup.clone(), total: 300, items });
    let (links, plain): (Vec<_>, Vec<_>) = texts(&message).into_iter().partition(|(kind, _)| *kind != "plain_text");
    assert_eq!(links, [("mrkdwn", "<https://comal.example/layers/a/b/web|a/b/web>")]);
    assert!(plain.len() < 50 && plain.last().unwrap().1 == "and 290 more");
    for text in plain.iter().map(|(_, text)| *text).chain(message["text"].as_str()) {
        assert!((1..=3000).contains(&text.len()) && !text.contains(['<', '>', '\n', '\u{202e}']), "{text}");
    }
    assert_eq!(message["mrkdwn"], false);
}
