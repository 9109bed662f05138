// The shapes in docs/api.md, for the type checker.

type Time = number;
type Counts = Record<string, number>;

interface Me {
  user: string | null;
  local: boolean;
  sign_in: boolean;
  can: { see_fleet: boolean; operate: boolean };
  github_url: string;
  version: string;
}
interface Repository {
  name: string;
  private: boolean;
  last_run: Run | null;
  can?: { dispatch: boolean };
}
interface Pull {
  number: number;
  title: string;
  author: string;
  open: boolean;
  run: Run | null;
}
interface Rights {
  rerun: boolean;
  cancel: boolean;
}
interface Artifact {
  name: string;
  job: number;
  size: number;
  expires_at: Time | null;
  url: string;
}
interface Token {
  id: number;
  name: string;
  created_at: Time;
  expires_at: Time | null;
  used_at: Time | null;
}

interface Run {
  id: number;
  repository: string;
  kind: string;
  pull: number | null;
  title: string;
  actor: string;
  branch: string;
  base: string;
  sha: string;
  fork: boolean;
  current: boolean;
  status: string;
  problem: string;
  created_at: Time;
  finished_at: Time | null;
  counts: Counts;
}
interface FullRun extends Run {
  can: Rights;
  problem_detail: string;
  jobs: JobNode[];
  artifacts: Artifact[];
}

interface Attempt {
  id: number;
  name: string;
  attempt: number;
  status: string;
  tolerated: boolean;
  detail: string;
  waits_for: string;
  runs_on: string;
  runner: string;
  cards: string;
  tests: Counts | null;
  queued_at: Time | null;
  started_at: Time | null;
  finished_at: Time | null;
}
interface JobNode extends Attempt {
  workflow: string;
  group: string;
  needs: number[];
  attempts: Attempt[];
}
interface Job extends Attempt {
  run: Run;
  can: Rights;
  workflow: string;
  latest: boolean;
  attempts: Attempt[];
  setbacks: string;
  summary: string;
  artifacts: Artifact[];
  annotations: Annotation[];
  suites: Suite[];
}
interface Annotation {
  level: string;
  message: string;
  title: string;
  file: string;
  line: number;
}
interface Suite {
  suite: number;
  device: string;
  note: string;
  problem: string;
  flaky: string[];
  failures: Failure[];
}
interface Failure {
  key: string;
  name: string;
  reason: string;
  verdict: string;
  evidence: string;
  quarantine: string;
  output: string;
  reproduce: string;
}

interface CaseCell {
  outcome: string;
  suite: number;
  milliseconds: number;
  reason: string;
}
interface Grid {
  devices: ({ device: string } & Counts)[];
  has_operators: boolean;
  next: string | null;
  rows: { key?: string; name: string; cells: (CaseCell | Counts | null)[] }[];
}
interface CaseResult {
  repository: string;
  name: string;
  operator: string;
  device: string;
  outcome: string;
  run: number;
  job: number;
  milliseconds: number;
  tries: number;
  reason: string;
  output: string;
  reproduce: string;
  history: PastResult[];
  next: string | null;
}
interface PastResult extends CaseCell {
  run: number;
  job: number;
  pull: number | null;
  ref: string;
  sha: string;
  at: Time;
}
interface FlakyCase {
  key: string;
  name: string;
  device: string;
  suite: number;
  flakes: number;
  last_at: Time;
  milliseconds: number;
  card_milliseconds: number;
}

interface Order {
  by: string;
  reason: string;
  at: Time;
}
interface Holder {
  job: number;
  run: number;
  repository: string;
  pull: number | null;
  name: string;
  started_at: Time;
}
interface Card {
  kind: string;
  index: number;
  state: string;
  reason: string;
  withdrawn: Order | null;
  holder: Holder | null;
}
interface Runner {
  name: string;
  group: string;
  state: string;
  labels: string[];
  slots: number;
  busy_slots: number;
  seen_at: Time | null;
  paused: string;
  drained: Order | null;
  problems: Record<string, string>;
  jobs: Holder[];
  cards: Card[];
}
interface QueuedJob extends Omit<Holder, "started_at"> {
  runs_on: string;
  queued_at: Time;
  waits_for: string;
}
interface Fleet {
  can: { operate: boolean };
  runners: Runner[];
  queue: QueuedJob[];
  queued: number;
}
interface Usage {
  from: Time;
  step: number;
  kinds: { kind: string; capacity: number; busy: number[]; waiting: number[] }[];
}

interface Asked {
  id: number;
  at: Time;
  who: string;
  via: string;
  what: string;
  run: number | null;
  refused: boolean;
  answer: string;
}

/** What a page is given. `signal` ends when the reader leaves it. */
interface Page {
  root: HTMLElement;
  signal: AbortSignal;
  me: Me;
  params: Record<string, string>;
}
