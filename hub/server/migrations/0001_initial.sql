-- Runs on PostgreSQL as it is, and on SQLite without UNLOGGED and the collations, which make PostgreSQL sort
-- as SQLite does. Times are milliseconds since 1970 on the hub's clock.

CREATE TABLE clusters (
    name TEXT COLLATE "C" PRIMARY KEY,
    -- In the spoke's certificate. A later cluster of the same name gets another.
    id TEXT NOT NULL,
    labels TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- The fingerprint of the only key that may speak for the cluster. Null until it joins, and once it is revoked.
    spoke_key TEXT UNIQUE,
    revoked_at BIGINT,
    -- As in the first Hello with that key. A spoke with another is a twin, and this is when one was last seen.
    installation TEXT,
    twin_at BIGINT,
    epoch BIGINT NOT NULL DEFAULT 0,
    online_until BIGINT NOT NULL DEFAULT 0,
    last_seen_at BIGINT,
    -- What the spoke said of itself, as JSON.
    spoke TEXT,
    last_command BIGINT NOT NULL DEFAULT 0,
    -- Of the certificate that it was last given.
    certificate_expires_at BIGINT,
    -- How many rows it has in `resources`.
    resources BIGINT NOT NULL DEFAULT 0
);

-- Keys that never count again, so that their holders do not pass for clusters that the database has forgotten.
CREATE TABLE retired_keys (
    spoke_key TEXT PRIMARY KEY
);

CREATE TABLE tokens (
    id TEXT COLLATE "C" PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    -- Null for a reusable one.
    cluster TEXT,
    labels TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT,
    bound_key TEXT
);

CREATE TABLE token_uses (
    token TEXT COLLATE "C" NOT NULL REFERENCES tokens ON DELETE CASCADE,
    spoke_key TEXT NOT NULL,
    cluster TEXT NOT NULL,
    address TEXT NOT NULL,
    used_at BIGINT NOT NULL,
    PRIMARY KEY (token, spoke_key)
);

CREATE TABLE applicants (
    spoke_key TEXT PRIMARY KEY,
    id TEXT COLLATE "C" NOT NULL UNIQUE,
    name TEXT COLLATE "C" NOT NULL,
    -- From its certificate. Empty if it has none.
    cluster_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    token TEXT,
    installation TEXT,
    address TEXT NOT NULL,
    asked_at BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
);

-- Everything that a spoke has reported and not removed, of any kind: the input of the inventory hash.
-- A migration that adds a kind must empty this table, so that spokes send their items again.
CREATE TABLE items (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    uid TEXT COLLATE "C" NOT NULL,
    fingerprint TEXT NOT NULL,
    -- The connection that last reported it.
    epoch BIGINT NOT NULL,
    -- The kinds that it has been reported as, a bit for each, so that its removal looks in no other table.
    kinds BIGINT NOT NULL DEFAULT -1,
    PRIMARY KEY (cluster, uid)
);

CREATE TABLE layers (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    namespace TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    uid TEXT COLLATE "C" NOT NULL,
    -- As reported. It counts only while the cluster is online.
    status TEXT NOT NULL,
    -- The reasons why it needs a person, as bits.
    needs BIGINT NOT NULL,
    -- 0 if it never was.
    checked_at BIGINT NOT NULL,
    fresh_until BIGINT NOT NULL,
    -- The repository and the path in lower case, for searches.
    source TEXT NOT NULL,
    -- One name to a line.
    depends_on TEXT NOT NULL,
    -- A hash of what its rows in `episodes` were made from.
    history TEXT NOT NULL,
    -- As JSON, like a cluster's.
    labels TEXT NOT NULL,
    waiting_run TEXT,
    report TEXT NOT NULL,
    PRIMARY KEY (cluster, namespace, name)
);
CREATE UNIQUE INDEX layers_by_uid ON layers (cluster, uid);
CREATE INDEX layers_by_status ON layers (cluster, status);
CREATE INDEX layers_by_name ON layers (name);
CREATE INDEX dependent_layers ON layers (cluster, namespace) WHERE depends_on <> '';

CREATE TABLE runs (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    uid TEXT COLLATE "C" NOT NULL,
    layer_uid TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    name TEXT NOT NULL,
    -- As reported.
    phase TEXT NOT NULL,
    -- One to a line, with a newline before the first.
    requests TEXT NOT NULL,
    -- When the cluster stopped having it. From then on it is history.
    removed_at BIGINT,
    report TEXT NOT NULL,
    summary TEXT,
    PRIMARY KEY (cluster, uid)
);
CREATE INDEX runs_by_layer ON runs (cluster, layer_uid, number, uid);
-- Only the pruning states this condition. PostgreSQL would read the whole index for any query that implies it, for as
-- long as its statistics say that there is no history.
CREATE INDEX runs_by_removal ON runs (removed_at) WHERE removed_at >= 0;
CREATE INDEX history_by_cluster ON runs (cluster, removed_at, uid) WHERE removed_at IS NOT NULL;

CREATE TABLE commands (
    id TEXT COLLATE "C" PRIMARY KEY,
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    -- Counts up within the cluster: the order of delivery.
    number BIGINT NOT NULL,
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    layer TEXT NOT NULL,
    run TEXT,
    -- The run, or else the layer, that it was meant for. A namesake must not get it. Null for the hub's own.
    target_uid TEXT COLLATE "C",
    digest TEXT,
    actor TEXT NOT NULL,
    -- For an approval, the actor's, as JSON.
    group_names TEXT,
    state TEXT NOT NULL,
    message TEXT NOT NULL,
    -- The connection that it was last sent on.
    epoch BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    -- A one-off plan's, as JSON.
    options TEXT,
    lock_id TEXT,
    -- For the hub's own, while they are open: the link's Command, in base64.
    payload TEXT,
    -- A resolved commit, or `conflict`.
    result TEXT,
    -- 1 for a cancel by someone who may not approve.
    spares_approved BIGINT NOT NULL DEFAULT 0,
    -- It is not sent until then.
    held_until BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX commands_in_order ON commands (cluster, number);
CREATE INDEX commands_by_age ON commands (created_at, id);
CREATE INDEX commands_for_freezes ON commands (layer) WHERE namespace = '';
CREATE INDEX open_commands ON commands (cluster, number) WHERE state IN ('queued', 'delivered');
CREATE INDEX commands_by_expiry ON commands (expires_at);
CREATE INDEX changes_by_layer ON commands (cluster, namespace, layer, created_at) WHERE kind = 'changed';

CREATE TABLE layer_sets (
    name TEXT COLLATE "C" PRIMARY KEY,
    -- JSON, both: what a list shows, and all that the hub keeps.
    status TEXT NOT NULL,
    record TEXT NOT NULL
);

CREATE TABLE freezes (
    id TEXT COLLATE "C" PRIMARY KEY,
    ends_at BIGINT NOT NULL,
    record TEXT NOT NULL
);

-- As reported.
CREATE TABLE cluster_freezes (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    name TEXT COLLATE "C" NOT NULL,
    uid TEXT NOT NULL,
    reason TEXT NOT NULL,
    ends_at BIGINT NOT NULL,
    PRIMARY KEY (cluster, name)
);

-- A removed one has no spec.
CREATE TABLE policies (
    name TEXT COLLATE "C" PRIMARY KEY,
    version BIGINT NOT NULL,
    spec TEXT
);

-- As reported.
CREATE TABLE cluster_policies (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    name TEXT COLLATE "C" NOT NULL,
    uid TEXT NOT NULL,
    version BIGINT NOT NULL,
    PRIMARY KEY (cluster, name)
);

-- Roles and notifiers, as they were applied.
CREATE TABLE objects (
    kind TEXT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    manifest TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);

-- As of each one's latest sign-in.
CREATE TABLE users (
    actor TEXT PRIMARY KEY,
    group_names TEXT NOT NULL,
    signed_in_at BIGINT NOT NULL
);

-- Sessions and API tokens.
CREATE TABLE credentials (
    id TEXT COLLATE "C" PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    actor TEXT NOT NULL,
    scope TEXT,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    revoked_at BIGINT,
    -- Its first use after its end.
    refused_at BIGINT
);
CREATE INDEX credentials_by_actor ON credentials (actor);
CREATE INDEX credentials_by_expiry ON credentials (expires_at);

CREATE TABLE login_codes (
    hash TEXT PRIMARY KEY,
    actor TEXT NOT NULL,
    challenge TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Requests that had an Idempotency-Key. The status is 0 until one is answered.
CREATE TABLE repeats (
    id TEXT PRIMARY KEY,
    request TEXT NOT NULL,
    status BIGINT NOT NULL,
    answer TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX repeats_by_age ON repeats (created_at);

-- The entry is JSON. The other columns are for filters.
CREATE TABLE audit (
    id TEXT COLLATE "C" PRIMARY KEY,
    recorded_at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    via TEXT NOT NULL,
    action TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    digest TEXT COLLATE "C" NOT NULL,
    outcome TEXT NOT NULL,
    entry TEXT NOT NULL
);
CREATE INDEX audit_by_age ON audit (recorded_at, id);
CREATE INDEX audit_by_actor ON audit (actor, recorded_at);
CREATE INDEX audit_by_source ON audit (via, recorded_at);
CREATE INDEX audit_by_subject ON audit (subject, recorded_at);

-- One row, made at first use. Its lock lets replicas take turns at noticing and grouping.
CREATE TABLE notify_progress (
    id BIGINT PRIMARY KEY,
    last_event BIGINT NOT NULL,
    last_notice BIGINT NOT NULL
);

-- What has been noticed already, as JSON. A cluster's row has no namespace and name, and a set's has only a name.
CREATE TABLE notify_marks (
    cluster TEXT COLLATE "C" NOT NULL,
    namespace TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    marks TEXT NOT NULL,
    PRIMARY KEY (cluster, namespace, name)
);
CREATE INDEX marks_of_others ON notify_marks (cluster, name) WHERE namespace = '';
CREATE INDEX notable_runs ON runs (cluster, layer_uid, phase)
    WHERE removed_at IS NULL AND phase IN ('AwaitingApproval', 'Failed');

-- Things that have happened, and wait for more of the same event and shape.
CREATE TABLE notices (
    notifier TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    event TEXT NOT NULL,
    shape TEXT NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    cluster TEXT NOT NULL,
    noticed_at BIGINT NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (notifier, number)
);
CREATE INDEX notices_by_group ON notices (notifier, event, shape, number);
CREATE INDEX notices_by_subject ON notices (subject, notifier, number);

CREATE TABLE outbox (
    notifier TEXT COLLATE "C" NOT NULL,
    -- That of its first notice: the order of delivery.
    number BIGINT NOT NULL,
    id TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    body TEXT NOT NULL,
    PRIMARY KEY (notifier, number)
);

-- How delivery stands, for each notifier that has had a message.
CREATE TABLE deliveries (
    notifier TEXT COLLATE "C" PRIMARY KEY,
    due_at BIGINT NOT NULL DEFAULT 0,
    -- The attempt that is under way. Until its time is up, no replica starts another.
    holder TEXT NOT NULL DEFAULT '',
    held_until BIGINT NOT NULL DEFAULT 0,
    sent BIGINT NOT NULL DEFAULT 0,
    dropped BIGINT NOT NULL DEFAULT 0,
    last_sent_at BIGINT,
    last_error TEXT NOT NULL DEFAULT ''
);

-- Questions for a spoke that another replica has, and its answers, for the moment that they take.
CREATE UNLOGGED TABLE relays (
    id TEXT PRIMARY KEY,
    cluster TEXT COLLATE "C" NOT NULL,
    -- Emptied when it is sent.
    question TEXT NOT NULL,
    answer TEXT,
    expires_at BIGINT NOT NULL
);

-- The CAs and the admin token's hash, for replicas that have no --secrets-dir.
CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE events (
    id BIGINT PRIMARY KEY,
    body TEXT NOT NULL,
    -- Those that its cluster or layer had before, if the change could have hidden it from someone.
    labels TEXT
);

-- One row. Unlike a sequence, its lock makes ids appear in order and without gaps.
CREATE TABLE event_counter (
    last_id BIGINT NOT NULL
);
INSERT INTO event_counter VALUES (0);

-- As reported. Here and below, `repository` is the key that all of a repository's URLs share.
CREATE TABLE repositories (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    uid TEXT COLLATE "C" NOT NULL,
    namespace TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    repository TEXT COLLATE "C" NOT NULL,
    -- Since when it plans pull requests. 0 if it does not.
    plans_since BIGINT NOT NULL,
    PRIMARY KEY (cluster, uid)
);
CREATE INDEX repositories_by_key ON repositories (repository, cluster);

-- What one TerraformRepository says of one pull request.
CREATE TABLE pull_parts (
    id TEXT COLLATE "C" PRIMARY KEY,
    pull TEXT COLLATE "C" NOT NULL,
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    uid TEXT COLLATE "C" NOT NULL,
    repository TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    head TEXT NOT NULL,
    head_seen_at BIGINT NOT NULL,
    -- Its `postedVersion` when it last said that the pull request was open.
    posted_while_open BIGINT NOT NULL,
    -- New whenever it, or a summary of one of its plans, is.
    stamp TEXT NOT NULL,
    -- When the cluster stopped having it. Its last report still goes into the comment.
    removed_at BIGINT,
    layer_count BIGINT NOT NULL,
    -- JSON, both: the report without its layers, and those.
    facts TEXT NOT NULL,
    layers TEXT NOT NULL,
    -- The bytes of `layers`.
    size BIGINT NOT NULL DEFAULT 0,
    -- Its page on the forge, or empty. One page under two keys shows a repository with two addresses.
    url TEXT COLLATE "C" NOT NULL DEFAULT '',
    is_merged BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX parts_by_pull ON pull_parts (pull, cluster);
CREATE INDEX parts_by_url ON pull_parts (url, number, repository);
CREATE INDEX parts_by_uid ON pull_parts (cluster, uid);
CREATE INDEX parts_by_number ON pull_parts (cluster, number);
CREATE INDEX parts_by_removal ON pull_parts (cluster, removed_at, id) WHERE removed_at IS NOT NULL;

-- A part's layers, for filters, totals and reach. A row with no name stands for the TerraformRepository.
CREATE TABLE pull_layers (
    part TEXT COLLATE "C" NOT NULL REFERENCES pull_parts ON DELETE CASCADE,
    pull TEXT COLLATE "C" NOT NULL,
    cluster TEXT COLLATE "C" NOT NULL,
    namespace TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    -- The layer's own run after the merge, or empty.
    landed_by TEXT NOT NULL,
    failed BIGINT NOT NULL,
    adds BIGINT NOT NULL,
    changes BIGINT NOT NULL,
    destroys BIGINT NOT NULL
);
CREATE INDEX pull_layers_by_part ON pull_layers (part);
CREATE INDEX pull_layers_by_pull ON pull_layers (pull);
CREATE INDEX pull_layers_by_layer ON pull_layers (cluster, namespace, name);

-- What the hub makes of a pull request's parts. Nothing that holds a cluster's lock writes here.
CREATE TABLE pulls (
    id TEXT COLLATE "C" PRIMARY KEY,
    repository TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    state TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    -- Counts the writes, so that of two replicas only one acts on what both have read.
    revision BIGINT NOT NULL,
    -- 1 once only a new report can change it.
    is_settled BIGINT NOT NULL,
    -- When to look at it again, or 0.
    due_at BIGINT NOT NULL,
    -- The cluster that posts, and the id of the command that it has yet to answer, or empty.
    poster TEXT COLLATE "C" NOT NULL,
    command TEXT NOT NULL,
    -- Why it refused, until that is taken into the record.
    refusal TEXT,
    -- JSON, all. The last says which plans the last notice before the merge showed.
    record TEXT NOT NULL,
    notice TEXT NOT NULL,
    shown TEXT NOT NULL
);
CREATE INDEX pulls_by_age ON pulls (created_at, id);
CREATE INDEX pulls_by_repository ON pulls (repository, number);
CREATE INDEX due_pulls ON pulls (due_at) WHERE due_at > 0;
CREATE INDEX unsent_notices ON pulls (poster) WHERE command <> '';

-- Each tells a part's cluster which of its plans were on the forge.
CREATE TABLE pull_receipts (
    part TEXT COLLATE "C" PRIMARY KEY,
    cluster TEXT COLLATE "C" NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    number BIGINT NOT NULL,
    version BIGINT NOT NULL,
    -- Emptied when it is answered.
    command TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX unsent_receipts ON pull_receipts (cluster) WHERE command <> '';

-- Their secrets are in the table `secrets`.
CREATE TABLE webhooks (
    name TEXT COLLATE "C" PRIMARY KEY,
    repository TEXT COLLATE "C" NOT NULL UNIQUE,
    -- JSON, both.
    spec TEXT NOT NULL,
    last_delivery TEXT
);

-- Hints for a spoke, until the replica that has its connection takes them.
CREATE UNLOGGED TABLE wakes (
    cluster TEXT COLLATE "C" NOT NULL,
    repository TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (cluster, repository)
);

-- One for each layer that has reported its resources.
CREATE TABLE resource_lists (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    namespace TEXT COLLATE "C" NOT NULL,
    layer TEXT COLLATE "C" NOT NULL,
    -- Its key among the items.
    item TEXT COLLATE "C" NOT NULL,
    hash TEXT NOT NULL,
    size BIGINT NOT NULL,
    -- 1 if some were left out.
    is_partial BIGINT NOT NULL,
    PRIMARY KEY (cluster, namespace, layer)
);
CREATE UNIQUE INDEX resource_lists_by_item ON resource_lists (cluster, item);

CREATE TABLE resources (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    namespace TEXT COLLATE "C" NOT NULL,
    layer TEXT COLLATE "C" NOT NULL,
    address TEXT COLLATE "C" NOT NULL,
    resource_type TEXT NOT NULL,
    -- As JSON.
    ids TEXT NOT NULL,
    -- A hash of what names the real object, or empty.
    claim TEXT COLLATE "C" NOT NULL,
    -- 1 while another layer has the same claim.
    contested BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (cluster, namespace, layer, address)
);
CREATE INDEX resources_by_claim ON resources (claim, contested, cluster, namespace, layer) WHERE claim <> '';
CREATE INDEX contested_by_claim ON resources (claim) WHERE contested = 1;
CREATE INDEX contested_by_layer ON resources (cluster, namespace, layer, contested) WHERE contested = 1;

-- How a resource's address and ids begin, in lower case.
CREATE TABLE resource_terms (
    term TEXT COLLATE "C" NOT NULL,
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    namespace TEXT COLLATE "C" NOT NULL,
    layer TEXT COLLATE "C" NOT NULL,
    address TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (term, cluster, namespace, layer, address)
);
CREATE INDEX terms_by_layer ON resource_terms (cluster, namespace, layer);

-- One row, made at first use. Its lock lets writes take turns at changing claims.
CREATE TABLE claims_lock (
    id BIGINT PRIMARY KEY
);

-- Stretches of drift. They outlive their layer, and their times are by the spoke's clock.
CREATE TABLE episodes (
    cluster TEXT COLLATE "C" NOT NULL REFERENCES clusters ON DELETE CASCADE,
    namespace TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    found_at BIGINT NOT NULL,
    -- The layer's, as last reported.
    uid TEXT COLLATE "C" NOT NULL,
    labels TEXT NOT NULL,
    began_at BIGINT,
    ended_at BIGINT,
    -- Empty while it is open.
    ending TEXT NOT NULL,
    -- As JSON.
    details TEXT NOT NULL,
    PRIMARY KEY (cluster, namespace, name, found_at)
);
-- With a condition like that of runs_by_removal.
CREATE INDEX episodes_by_end ON episodes (ended_at) WHERE ended_at >= 0;
CREATE INDEX episodes_by_cluster ON episodes (cluster, ended_at) WHERE ended_at IS NOT NULL;
