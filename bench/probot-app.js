// The peer in the benchmark: /re-run as a careful author would write it on Probot, or a handler that only counts.
// Usage: node probot-app.js rerun|empty, with APP_ID, PRIVATE_KEY_PATH, WEBHOOK_SECRET and API_URL in the environment.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createNodeMiddleware, Probot, ProbotOctokit } from "probot";

const FAILED = new Set(["failure", "cancelled", "timed_out"]);

async function mayRerun(context) {
  const { comment, issue } = context.payload;
  if (comment.user.id === issue.user.id) return true;
  const { data } = await context.octokit.rest.repos.getCollaboratorPermissionLevel(
    context.repo({ username: comment.user.login }),
  );
  return ["write", "admin"].includes(data.permission);
}

async function newestRuns(context) {
  const { rest, paginate } = context.octokit;
  const { data: pull } = await rest.pulls.get(context.repo({ pull_number: context.payload.issue.number }));
  const runs = await paginate(
    rest.actions.listWorkflowRunsForRepo,
    context.repo({ head_sha: pull.head.sha, per_page: 100 }),
  );
  const oldestFirst = runs.toSorted((a, b) => a.id - b.id);
  return [...new Map(oldestFirst.map((run) => [run.workflow_id, run])).values()];
}

async function rerunIfFailed(context, run) {
  if (!FAILED.has(run.conclusion)) return;
  await context.octokit.rest.actions.reRunWorkflowFailedJobs(context.repo({ run_id: run.id }));
}

async function rerunJobNamed(context, run, name) {
  const { rest, paginate } = context.octokit;
  const jobs = await paginate(rest.actions.listJobsForWorkflowRun, context.repo({ run_id: run.id, per_page: 100 }));
  const job = jobs.find((each) => each.name === name);
  if (job) await rest.actions.reRunJobForWorkflowRun(context.repo({ job_id: job.id }));
}

async function onComment(context) {
  const { comment, issue } = context.payload;
  const target = /^\/re-run (.+)$/m.exec(comment.body)?.[1].trim();
  if (!target || !issue.pull_request || !(await mayRerun(context))) return;
  const runs = await newestRuns(context);
  await Promise.all(
    runs.map((run) => (target === "all-failed" ? rerunIfFailed(context, run) : rerunJobNamed(context, run, target))),
  );
  await context.octokit.rest.reactions.createForIssueComment(
    context.repo({ comment_id: comment.id, content: "rocket" }),
  );
}

const probot = new Probot({
  appId: process.env.APP_ID,
  privateKey: readFileSync(process.env.PRIVATE_KEY_PATH, "utf8"),
  secret: process.env.WEBHOOK_SECRET,
  baseUrl: process.env.API_URL,
  logLevel: "warn",
  // The throttle spaces writes a second apart, which would flatter Paddock.
  Octokit: ProbotOctokit.defaults((options) => ({ ...options, throttle: { enabled: false } })),
});
let handled = 0;
const apps = {
  rerun: (app) => app.on("issue_comment.created", onComment),
  empty: (app) => app.onAny(() => void handled++),
};
const middleware = await createNodeMiddleware(apps[process.argv[2]], { probot, webhooksPath: "/webhook" });
const server = createServer(middleware).listen(0, "127.0.0.1", () => {
  console.error(`listening on http://127.0.0.1:${server.address().port}`);
});
process.on("SIGTERM", () => {
  console.error(`handled ${handled}`);
  process.exit(0);
});
