// Gathers a run's jobs into the boxes of its graph: one for a job, a matrix, or a crowd of jobs that stand alike.

/** @typedef {{id: string, title: string, jobs: JobNode[], labels: string[], needs: string[]}} JobBox */

const crowd = 8;

/** @param {JobNode[]} legs */
function nameLegs(legs) {
  const names = legs.map((leg) => leg.name);
  const cut = names[0].indexOf(" (");
  const title = cut > 0 ? names[0].slice(0, cut) : "";
  if (!title || !names.every((name) => name.startsWith(`${title} (`))) return { title: "Matrix", labels: names };
  return { title, labels: names.map((name) => name.slice(cut + 1).replace(/^\((.*)\)$/, "$1")) };
}

/**
 * @param {JobNode[]} jobs
 * @returns {JobBox[]}
 */
export function boxesOf(jobs) {
  const groupOf = new Map(jobs.map((job) => [job.id, job.group]));
  const groups = [...Map.groupBy(jobs, (job) => job.group)].map(([id, legs]) => {
    const needs = new Set(legs.flatMap((leg) => leg.needs.flatMap((need) => groupOf.get(need) ?? [])));
    const names = legs.length > 1 ? nameLegs(legs) : { title: "", labels: [legs[0].name] };
    return { id, jobs: legs, needs: [...needs].sort(), ...names };
  });
  const edges = groups.flatMap(({ id, needs }) => needs.map((need) => ({ need, id })));
  const dependents = Map.groupBy(edges, (edge) => edge.need);
  const alike = Map.groupBy(groups, ({ id, title, needs }) =>
    JSON.stringify(title ? id : [needs, dependents.get(id)?.map((edge) => edge.id)]),
  );
  // Whatever needs one of a crowd needs its first too, so that one's id can stand for all.
  return [...alike.values()].flatMap((peers) => {
    if (peers.length < crowd) return peers;
    const members = peers.flatMap((peer) => peer.jobs);
    return { ...peers[0], title: "Side by side", jobs: members, labels: members.map((job) => job.name) };
  });
}
