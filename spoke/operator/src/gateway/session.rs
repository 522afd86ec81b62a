//! A session names one runner of one run. It is signed, not stored, so it outlives a restart of the
//! spoke, and it is worth something only while the run's status names that runner.

use comal_crds::TerraformRun;
use comal_model::RunPhase;
use kube::Api;

use crate::cluster::Object;
use crate::error::{Error, Result};
use crate::keys::Signer;
use crate::run::{RunExt, lease};
use crate::spoke::Spoke;

/// A runner that has shown its session, with its run as it is now.
pub struct Caller {
    pub run: TerraformRun,
    pub runner: String,
}

pub fn issue(spoke: &Spoke, run: &TerraformRun, runner: &str) -> String {
    seal(&spoke.keys.signer("session"), [run.namespace_str(), run.name_str(), run.uid_str(), runner])
}

fn seal(signer: &Signer, fields: [&str; 4]) -> String {
    format!("{}_{}", fields.join("_"), signer.sign(&fields))
}

fn unseal<'a>(signer: &Signer, session: &'a str) -> Option<[&'a str; 4]> {
    let [namespace, run, uid, runner, signature] = session.splitn(5, '_').collect::<Vec<_>>()[..] else { return None };
    let fields = [namespace, run, uid, runner];
    signer.verify(&fields, signature).then_some(fields)
}

impl Caller {
    /// For a runner that is at work.
    pub async fn working(spoke: &Spoke, session: &str) -> Result<Self> {
        Self::known(spoke, session).await?.at_work()
    }

    /// For the runner that passed the apply gate.
    pub async fn applying(spoke: &Spoke, session: &str) -> Result<Self> {
        let caller = Self::known(spoke, session).await?;
        if caller.may_write_state(spoke).await? {
            Ok(caller)
        } else {
            Err(Error::refused("only an apply may write state"))
        }
    }

    /// An engine may read the state just before it writes, so whoever may write it may read it.
    pub async fn reading_state(spoke: &Spoke, session: &str) -> Result<Self> {
        let caller = Self::known(spoke, session).await?;
        if caller.may_write_state(spoke).await? { Ok(caller) } else { caller.at_work() }
    }

    fn at_work(self) -> Result<Self> {
        match self.run.runner() {
            Some(runner) if runner.name == self.runner => Ok(self),
            _ => Err(Error::refused(format!("run {} no longer belongs to this runner", self.run.name_str()))),
        }
    }

    /// An apply that was given up as lost may still save its state, for as long as nobody else can have the layer.
    async fn may_write_state(&self, spoke: &Spoke) -> Result<bool> {
        let run = &self.run;
        let passed = run.status.as_ref().is_some_and(|status| status.applied_by.as_ref() == Some(&self.runner));
        Ok(passed
            && (run.phase() == RunPhase::Applying
                || (run.lost_its_apply() && lease::is_held(&spoke.client, run).await?)))
    }

    async fn known(spoke: &Spoke, session: &str) -> Result<Self> {
        let invalid = || Error::refused("the session is not valid");
        let [namespace, name, uid, runner] = unseal(&spoke.keys.signer("session"), session).ok_or_else(invalid)?;
        let run = Api::<TerraformRun>::namespaced(spoke.client.clone(), namespace).get_opt(name).await?;
        Ok(Self { run: run.filter(|run| run.uid_str() == uid).ok_or_else(invalid)?, runner: runner.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Keys;

    #[test]
    fn a_session_reaches_its_own_run_only() {
        let signer = Keys::for_test().signer("session");
        let fields = ["team", "web-1", "uid", "web-1-plan"];
        let session = seal(&signer, fields);
        assert_eq!(unseal(&signer, &session), Some(fields));
        for forged in
            [session.replace("team", "other"), session.replace("-plan", "-apply"), "a_b".into(), String::new()]
        {
            assert_eq!(unseal(&signer, &forged), None, "{forged}");
        }
    }
}
