mod client;

use std::fs::File;

use comal_e2e::lab;
use comal_e2e::lab::subject::{self, Ending, Subject};
use comal_e2e::lab::world::Step;
use comal_e2e::process::{Run, command};
use comal_e2e::{assert_contains, scratch};
use comal_model::RunPhase;
use comal_wire::runner::{Artifact, MAX_ARTIFACT_BYTES, MAX_LOG_BYTES, env};
use reqwest::StatusCode;
use serde_json::json;
use tonic::Code;

use self::client::{Gateway, Session};

/// What any code in the pod can read.
fn read_in_pod(subject: &Subject<'_>, step: Step, script: &str) -> String {
    subject.tenant.kubectl(&format!("exec {} -- sh -c", subject.world.caller_at(step))).arg(script).succeeds()
}

fn token(subject: &Subject<'_>, step: Step) -> String {
    read_in_pod(subject, step, &format!("cat ${}", env::TOKEN_FILE))
}

/// The target is a real apply, with a commit, a saved plan, a log and a state. The test speaks for two other pods,
/// whose runners have not started: one with the same service account, and one with the same names in another namespace.
#[test]
fn a_runners_token_and_session_reach_no_other_runs_source_plan_log_or_state() {
    let fleet = lab::staging();
    let (home, abroad) = (fleet.bench(&fleet.staging, "home"), fleet.bench(&fleet.staging, "abroad"));
    let repository = fleet.gitea.repository("private");
    subject::push_code(&repository);
    let commit = repository.push(&[("plain/private.txt", "for the target alone")]);
    home.add_repository("private", &repository, json!({"pollInterval": "1h"}));
    let draft = home.subject("app", &[Step::Create]).needing_approval();
    let target = draft.with(json!({"repository": {"name": "private"}})).start();
    let others = [home.subject("neighbour", &[Step::Start]).start(), abroad.subject("app", &[Step::Start]).start()];
    target.approve(&target.waiting_plan(1));

    let authority = read_in_pod(&target, Step::Create, &format!("printenv {}", env::AUTHORITY));
    let gateway = Gateway::expose(&fleet.staging, authority);
    let claim_target = |token: &str| gateway.claim(&home.namespace, "app-1", token);
    let own = claim_target(&token(&target, Step::Create)).expect("its own token works");
    assert!(holds(&own.download(Artifact::Source).unwrap(), &commit));
    let (plan, state) = (own.download(Artifact::SavedPlan).unwrap(), own.read_state().unwrap());
    assert_eq!((&state["lineage"], own.write_state(&state)), (&json!(target.lineage), Ok(())));
    assert_limits_hold(&own);

    // The right account and audience with no pod, and the right pod with Kubernetes' audience.
    let unbound = home.kubectl("create token default --audience comal-spoke").succeeds();
    let kubernetes = read_in_pod(&target, Step::Create, "cat /var/run/secrets/kubernetes.io/serviceaccount/token");
    for token in [unbound, kubernetes, String::new()] {
        assert_eq!(claim_target(&token).err(), Some(Code::PermissionDenied));
    }

    for other in &others {
        let (namespace, run, token) = (&other.tenant.namespace, format!("{}-1", other.name), token(other, Step::Start));
        assert_eq!(claim_target(&token).err(), Some(Code::PermissionDenied));
        let session = gateway.claim(namespace, &run, &token).expect("it claims its own run");

        // All that its session gets and changes is its own run's, at the target's address too.
        let session = session.at(&own.state_url);
        let source = session.download(Artifact::Source).unwrap();
        assert!(holds(&source, &session.commit) && !holds(&source, &commit));
        assert_eq!(session.download(Artifact::SavedPlan), Err(Code::NotFound));
        session.upload(Artifact::SavedPlan, b"another plan").unwrap();
        assert_eq!(session.download(Artifact::SavedPlan).unwrap(), b"another plan");
        session.append_log(0, "another log\n").unwrap();
        assert_eq!(session.read_state().unwrap()["lineage"], *other.lineage);
        // A plan writes no state at all.
        assert_eq!(session.write_state(&state), Err(StatusCode::FORBIDDEN));
        assert_eq!(session.upload(Artifact::ErroredState, b"{}"), Err(Code::PermissionDenied));

        let renamed = session.key.replace(namespace, &home.namespace).replace(&run, "app-1");
        let resigned = format!("{}_{}", own.key.rsplit_once('_').unwrap().0, session.key.rsplit_once('_').unwrap().1);
        assert_ne!(renamed, session.key);
        for key in [renamed, resigned, token.trim().to_owned()] {
            assert_worthless(&session.with_key(key));
        }
        session.fail("its own failure").unwrap();
        assert_worthless(&session);
        other.world.release(Step::Start);
    }

    assert_eq!((own.download(Artifact::SavedPlan).unwrap(), own.read_state().unwrap()), (plan, state));
    target.world.release(Step::Create);
    target.run_reaches(1, RunPhase::Applied);
    assert_worthless(&own);
    target.ends(Ending::SYNCED);
    let log = |subject: &Subject<'_>| fleet.hub.comal(&format!("logs {}", subject.address())).succeeds();
    assert!(log(&target).contains("Apply complete") && !log(&target).contains("another log"));
    for other in &others {
        other.ends(Ending::failed("", &["its own failure"]));
        assert_contains(&log(other), &["another log"]);
    }
}

#[track_caller]
fn assert_limits_hold(applying: &Session<'_>) {
    let too_large = " ".repeat(MAX_ARTIFACT_BYTES + 1);
    assert_eq!(applying.append_log(MAX_LOG_BYTES, "a"), Err(Code::ResourceExhausted));
    assert_eq!(applying.upload(Artifact::ErroredState, too_large.as_bytes()), Err(Code::ResourceExhausted));
    assert_eq!(applying.write_state_text(too_large), Err(StatusCode::PAYLOAD_TOO_LARGE));
}

#[track_caller]
fn assert_worthless(session: &Session<'_>) {
    let calls = [
        session.download(Artifact::Source).map(drop),
        session.download(Artifact::SavedPlan).map(drop),
        session.upload(Artifact::SavedPlan, b"forged"),
        session.upload(Artifact::ErroredState, b"{}"),
        session.append_log(0, "forged\n"),
    ];
    assert_eq!(calls, [Err(Code::PermissionDenied); 5]);
    assert_eq!([session.read_state().map(drop), session.write_state(&json!({}))], [Err(StatusCode::FORBIDDEN); 2]);
}

fn holds(pack: &[u8], commit: &str) -> bool {
    let folder = scratch::folder(&scratch::unique("pack"));
    scratch::write(&folder.join("source"), pack);
    let git = |arguments: &str| {
        let mut git = command("git");
        git.current_dir(&folder).args(arguments.split(' '));
        git
    };
    git("init").succeeds();
    git("unpack-objects").stdin(File::open(folder.join("source")).expect("it was written")).succeeds();
    git(&format!("cat-file -e {commit}")).attempt().is_ok()
}
