//! The annotations, labels and finalizers that comal reads or writes.

/// On a layer: any new value asks for a plan. Several requests are separated by commas.
pub const PLAN_REQUEST: &str = "terraform.comal.dev/plan-request";
/// On a run: approves its plan, if the value is the plan's digest.
pub const APPROVE: &str = "terraform.comal.dev/approve";
/// On a run: any value stops it, or discards its waiting plan.
pub const CANCEL: &str = "terraform.comal.dev/cancel";
/// On pods and Leases: their run. Its name comes back with a recreated layer, but its UID does not.
pub const RUN_UID: &str = "terraform.comal.dev/run-uid";

/// On runs, pods, Leases and state: the layer's name, shortened with a hash past 63 characters.
pub const LAYER_LABEL: &str = "terraform.comal.dev/layer";
/// On pods and Leases: the run's name.
pub const RUN_LABEL: &str = "terraform.comal.dev/run";

/// Keeps a run while its runner is at work.
pub const RUNNER_FINALIZER: &str = "terraform.comal.dev/runner";
