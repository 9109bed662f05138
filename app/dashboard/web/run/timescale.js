// Maps a run's times to a width. Long pauses in which nothing was queued or running, as before a rerun, are cut short.

const steps = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400].map(
  (s) => s * 1000,
);

/**
 * @param {Time} origin
 * @param {[Time, Time][]} spans
 */
export function timescale(origin, spans) {
  const longest = Math.max(1000, ...spans.map(([from, to]) => to - from));
  const stretches = [{ from: origin, to: origin, offset: 0 }];
  for (const [from, to] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = stretches[stretches.length - 1];
    if (from - last.to > Math.max(5000, longest / 2)) stretches.push({ from, to, offset: 0 });
    else last.to = Math.max(last.to, to);
  }
  const busy = Math.max(
    100,
    stretches.reduce((sum, { from, to }) => sum + to - from, 0),
  );
  const cut = busy / 25;
  let length = -cut;
  for (const stretch of stretches) {
    stretch.offset = length + cut;
    length = stretch.offset + stretch.to - stretch.from;
  }
  length = Math.max(length, busy);

  /** @param {Time} time Gives a percentage. */
  const place = (time) => {
    const { from, to, offset } = stretches.findLast((stretch) => stretch.from <= time) ?? stretches[0];
    return ((offset + Math.max(0, Math.min(time, to) - from)) / length) * 100;
  };
  const step = steps.find((one) => length / one <= 7) ?? length / 7;
  const ticks = stretches.flatMap(({ from, to }) =>
    Array.from({ length: Math.round((to - from) / step) }, (_, index) => from + index * step),
  );
  const cuts = stretches.slice(1).map(({ from }, index) => ({ from: stretches[index].to, to: from }));
  return { place, ticks, cuts };
}
