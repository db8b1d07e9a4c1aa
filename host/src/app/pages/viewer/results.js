// What the MCP App shows of each tool's result. `docs/tools.md` has their fields.
import { callTool } from "./bridge.js";
import { button, element } from "./dom.js";
import { movedBy } from "./geometry.js";
import { mapAt, matrixOf, stopsOfChanges, stopsOfFindings } from "./stops.js";
import { VIEW_NAMES, Viewer } from "./viewer.js";

/** @typedef {any} Json */

export const paragraph = (/** @type {string} */ text, className = "") => element("p", { className }, text);
const inWords = (/** @type {string} */ name) => name.replaceAll("_", " ");
const shortName = (/** @type {string} */ url) =>
  url.startsWith("data:") ? "The picture" : url.split(/[/\\]/).slice(-2).join("/");

/** @param {string} url @param {string | null} [part] @returns {import("./pane.js").Picture} */
function served(url, part, name = shortName(url)) {
  /** @param {string} view @param {import("./geometry.js").Region} [region] */
  const detail = async (view, region) => {
    const { data, picture } = await callTool("view_image", {
      url,
      view,
      ...(part && { part }),
      ...(region && { region }),
    });
    return {
      url: `data:${picture.mimeType};base64,${picture.data}`,
      region: data.region,
      pixelsAcross: data.picture_size.width,
      isExact: picture.mimeType === "image/png",
      howToRead: data.how_to_read,
      howItMisleads: data.how_it_misleads,
    };
  };
  return {
    name: part ? `${name}, ${part}` : name,
    views: Object.keys(VIEW_NAMES),
    whole: async (view) => [await detail(view)],
    detail,
  };
}

/** @param {Json} finding */
function findingCard({ title, check, weight, summary, other_explanations: innocent, label, part }) {
  const heading = `${title ?? inWords(check)} (${weight})${part ? `, ${label ?? `part ${part}`}` : ""}. `;
  const caveat =
    innocent?.length && weight !== "neutral" ? [element("small", {}, ` Bear in mind: ${innocent.join(" ")}`)] : [];
  return element("p", { className: `viewer-finding viewer-${weight}` }, element("b", {}, heading), summary, ...caveat);
}

/** A PDF is shown by the page of its first finding that has one. @param {string} url @param {string | undefined} part @param {Json} data */
function inspectionViewer(url, part, { findings, document }) {
  const page = findings.find((/** @type {Json} */ finding) => finding.part)?.part;
  const onPage = findings.filter((/** @type {Json} */ finding) => finding.part === page);
  const picture = served(url, page ?? (document?.format === "PDF" ? [part, "p1"].filter(Boolean).join("/") : part));
  // Any other document is shown as a contact sheet, which has no regions and no maps.
  const sheet = document && document.format !== "PDF" && { ...picture, views: ["plain"], detail: undefined };
  const stops = stopsOfFindings(
    onPage.map((/** @type {Json} */ finding) => ({ ...finding, inPairs: finding.in_pairs })),
  );
  return new Viewer({ pictures: [sheet || picture], stops }).node;
}

/** @param {Json} given @param {Json} data */
function inspection(given, data) {
  const found = [
    ...data.findings.filter((/** @type {Json} */ finding) => finding.result === "found"),
    ...(data.contents?.findings ?? []),
  ];
  const { camera, taken, near, caption, credit } = data.capture;
  const facts = [camera, taken, near && `near ${near.name}, ${near.country} (GeoNames)`, caption, credit].filter(
    Boolean,
  );
  const gaps = (data.contents?.unexamined ?? []).map((/** @type {Json} */ gap) =>
    paragraph(`Not examined, ${gap.part ?? "the file"}: ${gap.reason}`, "quiet"),
  );
  return [
    paragraph(data.summary, "lead"),
    paragraph(facts.join(" · "), "quiet"),
    inspectionViewer(given.url, given.part, data),
    ...found.map(findingCard),
    ...gaps,
  ];
}

/** @param {Json} given @param {Json} data */
function comparison(given, { match, summary }) {
  const notes = [
    match.same_scene && "of the same scene",
    match.same_layout && "on the same template",
    match.transform?.mirrored && "mirrored",
  ];
  // Only two PDFs have a summary, and they are shown by their first pages.
  const part = (/** @type {string | undefined} */ given) => (summary ? [given, "p1"].filter(Boolean).join("/") : given);
  const pictures = [served(given.url_a, part(given.part_a)), served(given.url_b, part(given.part_b))];
  const shared = match.verdict === "partial" && match.region_b ? [match.region_b] : [];
  const stops = stopsOfFindings([
    { title: "Shared part", summary: "Both pictures show this.", weight: "neutral", regions: shared },
  ]);
  const map =
    matrixOf(match.transform) ?? (["identical", "same_pixels"].includes(match.verdict) ? movedBy(0, 0) : null);
  const verdict = [inWords(match.verdict), ...notes].filter(Boolean).join(", ");
  return [paragraph(`Match: ${verdict}. ${summary ?? ""}`, "lead"), new Viewer({ pictures, map, stops }).node];
}

/** @param {Json} given @param {Json} data */
function difference(given, data) {
  const shifts = data.shifts.map((/** @type {Json} */ shift) => ({ ...shift, yBefore: shift.y_a }));
  const changes = { ...data, shifts, width: data.size_b.width, faintRegions: data.faint_regions };
  const page = data.pages?.find((/** @type {Json} */ page) => page.status === "changed");
  const pictures = [
    served(given.url_a, page?.part_a ?? data.part ?? given.part_a, "Before"),
    served(given.url_b, data.part ?? given.part_b, "After"),
  ];
  const quoted = (data.text_changes ?? []).map((/** @type {Json} */ change) =>
    paragraph(`${change.part}: “${change.before}” became “${change.after}”`),
  );
  return [
    paragraph(data.summary, "lead"),
    new Viewer({ pictures, map: mapAt(changes, 0), stops: stopsOfChanges(changes) }).node,
    ...quoted,
  ];
}

/** A re-use is shown with its source, and anything else as its inspection is. @param {Json} row */
async function rowViewer(row) {
  const copy = row.flags.some((/** @type {Json} */ flag) => flag.check === "reused")
    ? row.copies[0]
    : row.same_scene?.[0];
  const frame = row.document && (row.flags.find((/** @type {Json} */ flag) => flag.part)?.part ?? row.frames?.[0].part);
  const part = copy?.this_part ?? (row.frames && frame ? frame : (row.part ?? undefined));
  if (!copy) return inspectionViewer(row.path, part, (await callTool("inspect_image", { url: row.path, part })).data);
  const pair = {
    url_a: copy.path,
    part_a: copy.part,
    url_b: row.path,
    part_b: row.document?.format === "PDF" ? (row.part ?? undefined) : part,
  };
  if (row.document?.format === "PDF")
    return element("div", {}, ...difference(pair, (await callTool("diff_images", pair)).data));
  const { match } = (await callTool("compare_images", pair)).data;
  const changed = {
    title: "Changed",
    summary: "It differs here from the other.",
    weight: "strong",
    regions: copy.changes ?? [],
  };
  const map =
    matrixOf(match.transform) ?? (["identical", "same_pixels"].includes(match.verdict) ? movedBy(0, 0) : null);
  return new Viewer({
    pictures: [served(copy.path, copy.part), served(row.path, part)],
    map,
    stops: stopsOfFindings([changed]),
  }).node;
}

/** @param {Json} row */
function rowDetails(row) {
  const about = [row.origin && inWords(row.origin), row.capture.camera, row.capture.taken, row.sender]
    .filter(Boolean)
    .join(" · ");
  const flags =
    row.flags.map((/** @type {Json} */ flag) => inWords(flag.check)).join(", ") ||
    (row.problem ? "not fully checked" : "no flag");
  const name = element(
    "summary",
    {},
    element("b", {}, [shortName(row.path), row.label ?? row.part].filter(Boolean).join(", ")),
    `: ${flags}`,
  );
  const details = element(
    "details",
    {},
    name,
    paragraph([about, row.problem].filter(Boolean).join(". "), "quiet"),
    ...row.flags.map(findingCard),
  );
  const open = async () => {
    const waiting = details.appendChild(paragraph("Working…", "quiet"));
    waiting.replaceWith(await rowViewer(row).catch((error) => paragraph(error.message, "warning")));
  };
  details.addEventListener("toggle", open, { once: true });
  return details;
}

/** @param {Json} claim */
function claimRow({ claim, strong, weak, unchecked, flags, not_checked: notChecked }) {
  const weight = strong ? "strong" : weak || unchecked ? "weak" : "neutral";
  const counts = flags.length ? `${strong} strong, ${weak} weak: ${flags.map(inWords).join(", ")}.` : "No flag.";
  return element(
    "p",
    { className: `viewer-finding viewer-${weight}` },
    element("b", {}, `${claim} `),
    counts,
    element("small", {}, ` ${notChecked.join(" ")}`),
  );
}

/** @param {Json} given @param {Json} data @param {Json} meta */
function review(given, data, meta) {
  const [claims, files, gaps] = [element("div", {}), element("div", {}), element("div", {})];
  const more = button("Show more", async () => {
    more.disabled = true;
    await callTool("review_folder", { ...given, cursor }).then(add, (error) =>
      gaps.append(paragraph(error.message, "warning")),
    );
    more.disabled = false;
  });
  let cursor = "";
  /** @param {Json} page */
  function add({ data, meta }) {
    claims.append(...data.claims.map(claimRow));
    files.append(...data.files.map(rowDetails));
    const unexamined = data.skipped.filter((/** @type {Json} */ file) => !file.examined);
    gaps.append(
      ...unexamined.map((/** @type {Json} */ file) =>
        paragraph(`Not examined, ${shortName(file.path)}: ${file.reason}`, "quiet"),
      ),
    );
    cursor = meta.pagination.next_cursor;
    more.hidden = !cursor;
  }
  add({ data, meta });
  return [paragraph(data.summary, "lead"), claims, files, gaps, more];
}

/** Each tool's result has a field of its own. @param {Json} given These are the call's arguments. @param {Json} envelope */
export function resultNodes(given, { data, meta, message }) {
  // The path form of compare_images has no envelope.
  if (!data)
    return [
      paragraph(message, "lead"),
      new Viewer({ pictures: [served(given.image1_path), served(given.image2_path)], map: movedBy(0, 0), stops: [] })
        .node,
    ];
  const show = data.claims ? review : data.findings ? inspection : data.match ? comparison : difference;
  return [
    ...show(given, data, meta),
    ...meta.warnings.map((/** @type {string} */ warning) => paragraph(warning, "warning")),
  ];
}
