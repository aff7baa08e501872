// chart.js: a card with the latest readings of a few series, and their lines over time.

const chartSeconds = 60;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Each of `series` has a key into the samples, a label and a tone. The scale reaches `least`.
function chart({ title, series, least, format = count }, samples) {
  const latest = samples.at(-1);
  const known = (key) => samples.filter((sample) => Number.isFinite(sample[key]));
  const top = Math.max(least, ...series.flatMap(({ key }) => known(key).map((s) => s[key])));

  const lines = series.flatMap(({ key, tone }) => {
    const points = known(key).map((sample) =>
      [chartSeconds - (latest.time - sample.time), 99 - 98 * sample[key] / top]);
    if (points.length === 0) return [];
    const area = [[points[0][0], 100], ...points, [points.at(-1)[0], 100]];
    return [shape("polygon", { class: tone, points: area.join(" ") }),
            shape("polyline", { class: tone, points: points.join(" ") })];
  });
  const readings = series.map(({ key, label, tone }) =>
    make("span", tone, make("b", "", Number.isFinite(latest[key]) ? format(latest[key]) : "–"), label));

  return make("section", "",
    make("h2", "", title),
    make("div", "readings", ...readings),
    make("div", "axis", make("span", ""), make("span", "", format(top))),
    shape("svg", { viewBox: `0 0 ${chartSeconds} 100`, preserveAspectRatio: "none" }, ...lines),
    make("div", "axis", make("span", "", `${chartSeconds} s ago`), make("span", "", "now")));
}
