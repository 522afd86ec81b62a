//! What a new plan means for one that waits. No I/O.

use comal_crds::TerraformRun;
use comal_model::{Cause, PlanOutline, RunPhase, Trigger};

use super::RunExt;

/// One change of values can be news, such as a rotated secret. A second in a row is a habit.
const NEVER_REPEATS: u32 = 2;

#[derive(Debug, PartialEq, Eq)]
pub enum Succession {
    /// It is not waiting, or has another purpose.
    Unrelated,
    /// The waiting run stays, with the new saved plan.
    Refresh,
    /// The waiting run stays as it is: replacing it every period would leave nobody time to approve it.
    Spare {
        variations: u32,
    },
    Supersede {
        variations: Option<u32>,
    },
}

pub fn succession(waiting: &TerraformRun, new: &TerraformRun, plan: &PlanOutline) -> Succession {
    let is_peer = waiting.spec.layer_uid == new.spec.layer_uid && waiting.spec.purpose == new.spec.purpose;
    let waits =
        waiting.runner().is_none() && matches!(waiting.phase(), RunPhase::AwaitingApproval | RunPhase::Approved);
    let Some(theirs) = waiting.plan().filter(|_| is_peer && waits) else { return Succession::Unrelated };
    if plan.changes && plan.digest == theirs.digest {
        return Succession::Refresh;
    }
    // Drift that keeps moving is news each time.
    let only_values_differ = waiting.spec.revision == new.spec.revision
        && theirs.shape == plan.shape
        && [theirs.cause, plan.cause] == [Cause::Code; 2];
    match (only_values_differ && new.spec.trigger == Trigger::Period).then(|| variations(waiting) + 1) {
        Some(variations @ NEVER_REPEATS..) => Succession::Spare { variations },
        variations => Succession::Supersede { variations },
    }
}

fn variations(run: &TerraformRun) -> u32 {
    run.status.as_ref().and_then(|status| status.variations).unwrap_or(0).min(NEVER_REPEATS)
}

pub fn never_repeats(run: &TerraformRun) -> bool {
    variations(run) >= NEVER_REPEATS
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::{Planned, Verdict};
    use crate::testing::{Story, new_run, plan};

    #[test]
    fn an_equal_plan_refreshes_a_different_one_supersedes_and_a_restless_one_is_spared() {
        let waiting = |cause, variations| {
            new_run(1, "r1").claimed().planned(Box::new(Planned { variations, ..*plan(cause, 0) }), Verdict::Wait)
        };
        let (fresh, varied) = (waiting(Cause::Code, None), waiting(Cause::Code, Some(1)));
        let supersede = |variations| Succession::Supersede { variations };
        for (rule, waiting, trigger, cause, digest, expected) in [
            ("equal", &fresh, Trigger::Period, Cause::Code, "d1", Succession::Refresh),
            (
                "approvals are kept",
                &new_run(1, "r1").approved(),
                Trigger::Period,
                Cause::Code,
                "d1",
                Succession::Refresh,
            ),
            ("nothing left", &varied, Trigger::Period, Cause::None, "d2", supersede(None)),
            ("other values once", &fresh, Trigger::Period, Cause::Code, "d2", supersede(Some(1))),
            ("and again", &varied, Trigger::Period, Cause::Code, "d2", Succession::Spare { variations: 2 }),
            ("someone asked", &varied, Trigger::Request, Cause::Code, "d2", supersede(None)),
            ("moving drift", &waiting(Cause::Outside, Some(1)), Trigger::Period, Cause::Outside, "d2", supersede(None)),
            ("not waiting", &fresh.clone().cancelled(), Trigger::Period, Cause::Code, "d1", Succession::Unrelated),
        ] {
            let mut new = new_run(2, "r1");
            new.spec.trigger = trigger;
            let outline = PlanOutline { digest: digest.into(), ..plan(cause, 0).outline };
            assert_eq!(succession(waiting, &new, &outline), expected, "{rule}");
        }
    }
}
