//! What a new plan means for one that waits. No I/O.

use comal_crds::TerraformRun;
use comal_model::{Cause, PlanOutline, RunPhase, Trigger};

use super::{Planned, RunExt};

/// One change of values can be news, such as a rotated secret. A second in a row is a habit.
const NEVER_REPEATS: u32 = 2;

#[derive(Debug, PartialEq, Eq)]
pub enum Succession {
    /// The waiting run stays, with the new saved plan.
    Refresh,
    /// The waiting run stays as it is: replacing it every period would leave nobody time to approve it.
    Spare,
    Supersede,
}

/// Whether `other` is an earlier run of the same layer, for the same purpose.
pub fn precedes(other: &TerraformRun, new: &TerraformRun) -> bool {
    let (theirs, ours) = (&other.spec, &new.spec);
    theirs.layer_uid == ours.layer_uid && theirs.purpose == ours.purpose && theirs.number < ours.number
}

/// How many periodic plans in a row, up to `plan`, differ from the one before in their values alone.
pub fn variations(earlier: &[TerraformRun], new: &TerraformRun, plan: &PlanOutline) -> Option<u32> {
    let previous = earlier.iter().filter(|run| run.plan().is_some()).max_by_key(|run| run.spec.number)?;
    let (status, theirs) = (previous.status.as_ref()?, previous.plan()?);
    // Drift that keeps moving is news each time.
    let only_values_differ = previous.spec.revision == new.spec.revision
        && theirs.shape == plan.shape
        && [theirs.cause, plan.cause] == [Cause::Code; 2]
        && *status.own_digest.as_ref().unwrap_or(&theirs.digest) != plan.digest;
    (only_values_differ && new.spec.trigger == Trigger::Period)
        .then(|| status.variations.unwrap_or(0).saturating_add(1))
}

/// `None` if the earlier run is not waiting.
pub fn succession(earlier: &TerraformRun, new: &Planned) -> Option<Succession> {
    let waits =
        earlier.runner().is_none() && matches!(earlier.phase(), RunPhase::AwaitingApproval | RunPhase::Approved);
    let theirs = earlier.plan().filter(|_| waits)?;
    Some(if new.outline.changes && new.outline.digest == theirs.digest {
        Succession::Refresh
    } else if new.variations >= Some(NEVER_REPEATS) {
        Succession::Spare
    } else {
        Succession::Supersede
    })
}

pub fn never_repeats(run: &TerraformRun) -> bool {
    run.status.as_ref().and_then(|status| status.variations) >= Some(NEVER_REPEATS)
}

#[cfg(test)]
mod tests {
    use super::Succession::*;
    use super::*;
    use crate::run::{Change, Verdict};
    use crate::testing::{Story, new_run, plan};

    /// Plans once for each letter, which stands for the digest. Returns what each did to the waiting run.
    fn fates(digests: &str, trigger: Trigger, cause: Cause) -> Vec<Succession> {
        let (mut runs, mut fates) = (Vec::<TerraformRun>::new(), Vec::new());
        for (number, digest) in (1..).zip(digests.chars()) {
            let (mut run, mut new, mut verdict) = (new_run(number, "r1"), plan(cause, 0), Verdict::Wait);
            (run.spec.trigger, new.outline.digest) = (trigger, digest.into());
            new.variations = variations(&runs, &run, &new.outline);
            for earlier in &mut runs {
                let Some(fate) = succession(earlier, &new) else { continue };
                match fate {
                    Supersede => *earlier = earlier.clone().then(Change::Supersede(String::new())),
                    Refresh | Spare => verdict = Verdict::MergeInto(earlier.plan().unwrap().clone()),
                }
                fates.push(fate);
            }
            runs.push(run.claimed().planned(new, verdict));
        }
        fates
    }

    #[test]
    fn a_waiting_plan_is_spared_only_while_every_check_differs() {
        let (period, code) = (Trigger::Period, Cause::Code);
        for (rule, digests, trigger, cause, expected) in [
            ("it never repeats", "abcd", period, code, [Supersede, Spare, Spare]),
            ("it changes now and then", "abbc", period, code, [Supersede, Refresh, Supersede]),
            ("it settles", "abcc", period, code, [Supersede, Spare, Supersede]),
            ("someone asked", "abcc", Trigger::Request, code, [Supersede, Supersede, Refresh]),
            ("drift keeps moving", "abcd", period, Cause::Outside, [Supersede, Supersede, Supersede]),
        ] {
            assert_eq!(fates(digests, trigger, cause), expected, "{rule}");
        }
    }

    #[test]
    fn an_approved_run_waits_too_but_a_finished_one_does_not() {
        let new = plan(Cause::Code, 0);
        assert_eq!(succession(&new_run(1, "r1").approved(), &new), Some(Refresh));
        assert_eq!(succession(&new_run(1, "r1").approved(), &plan(Cause::None, 0)), Some(Supersede));
        assert_eq!(succession(&new_run(1, "r1").approved().cancelled(), &new), None);
    }
}
