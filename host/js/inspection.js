// Runs every component's checks on a file. A check that fails, traps or runs out of time costs only itself.
import { failureOf, imageOf, inWords } from "./components.js";
import { contentsOf, documentOf, partOf } from "./documents.js";

/** @typedef {import("./components.js").Components} Components */
/** @typedef {import("./components.js").Input} Input */
/** @typedef {import("./components.js").Guest} Guest */
/** @typedef {import("./generated/interfaces/forensics-image-checking.js").Subject} Subject */
/** @typedef {import("./generated/interfaces/forensics-image-checking.js").Answer} Answer */
/** @typedef {import("./generated/interfaces/forensics-image-metadata.js").Capture} Capture */
/** @typedef {Answer["findings"][number] & {part?: string}} Finding */
/** @typedef {{checks: {name: string, title: string}[], run: (name: string) => Partial<Answer>}} Checker */
/**
 * @typedef {object} Options
 * @property {Subject["trustLists"]} [trustLists] Without any, no signer is trusted.
 * @property {string[]} [late] These checks ran out of time in an earlier try.
 */

/** So many pictures of one file are inspected, and as many documents. */
const MAX_INSPECTED = 64;
/** `name-document` asks for this much. */
const HEAD_BYTES = 4096;
const NO_CREDENTIALS = {
  check: "content_credentials",
  title: "Content Credentials",
  summary: "It has none, like most files.",
};

/** @param {{check: string, title: string, summary: string}} words @param {Finding["outcome"]} outcome @returns {Finding} */
const bare = (words, outcome) => ({
  ...words,
  outcome,
  evidence: [],
  regions: [],
  inPairs: false,
  area: [],
  otherExplanations: [],
});

/** This is what the components have answered about one picture or document. */
class Answers {
  /** @type {Finding[]} */
  findings = [];
  /** Each sentence names something that was not checked. @type {string[]} */
  gaps = [];
  /** @type {string[]} */
  warnings = [];
  /** @type {Answer["properties"]} */
  signedProperties = [];
  /** @type {Answer["near"]} */
  near;

  /** @param {Components} components @param {Input} input @param {Options} options */
  constructor(components, input, options) {
    this.components = components;
    this.input = input;
    this.options = options;
  }

  /** @param {Partial<Answer>} answer */
  add({ findings = [], page, gaps = [], warnings = [], properties = [], near }) {
    this.findings.push(...findings.map((finding) => (page ? { ...finding, part: `p${page.number}` } : finding)));
    this.gaps.push(...gaps);
    this.warnings.push(...warnings);
    this.signedProperties.push(...properties);
    this.near ??= near;
  }

  /** @param {Checker["checks"][number]} check @param {string} cause */
  fail({ name, title }, cause) {
    this.findings.push(
      bare({ check: name, title, summary: `This check could not be run. ${cause}` }, "not-applicable"),
    );
    this.gaps.push(`Not checked: ${title}. ${cause}`);
  }

  /** After a trap a new instance takes up the rest. @param {Checker} first @param {() => Promise<Checker>} again */
  async run(first, again) {
    /** @type {Checker | undefined} */
    let checker = first;
    for (const check of first.checks) {
      if (this.options.late?.includes(check.name)) {
        this.fail(check, "It ran out of time.");
        continue;
      }
      try {
        checker ??= await again();
        this.components.report({ check: check.name });
        this.add(checker.run(check.name));
      } catch (error) {
        this.fail(check, inWords(error, this.input));
        if (!failureOf(error)) checker = undefined;
      }
    }
  }

  /** @param {"pages" | "provenance" | "places"} name @param {Partial<Subject>} subject */
  async ask(name, subject) {
    const open = async () => {
      const { checking } = await this.components.start(name);
      const checker = checking.Checker.open({ trustLists: [], ...subject });
      return { checks: checking.listChecks(), run: (/** @type {string} */ check) => checker.runCheck(check) };
    };
    await open().then(
      (checker) => this.run(checker, open),
      (error) =>
        this.gaps.push(
          `Not checked: ${name === "provenance" ? "Content Credentials" : name}. ${inWords(error, this.input)}`,
        ),
    );
  }

  verifyCredentials() {
    return this.ask("provenance", { bytes: this.input.bytes, trustLists: this.options.trustLists ?? [] });
  }

  /** @param {Partial<Capture>} capture @param {Subject["details"]} [details] */
  async holdAgainstPlace({ position, taken }, details) {
    // Devices without a fix write 0, 0.
    if (!position?.latitude && !position?.longitude) return;
    await this.ask("places", { details, capture: { position, taken, isScreenshot: false, sources: [], warnings: [] } });
  }

  /**
   * The order and the words are the component's, so they are those of every other host.
   * @param {(string | undefined)[]} dates
   * @param {Parameters<Guest["reporting"]["sumUp"]>[1]["contents"]} [contents]
   */
  async sumUp(dates, isDocument = false, contents = undefined) {
    const now = BigInt(Math.floor(Date.now() / 1000));
    const known = {
      isDocument,
      hasGaps: this.gaps.length > 0,
      dates: dates.flatMap((date) => date ?? []),
      now,
      contents,
    };
    const { order, futureDate, headline, summary } = await this.components.analyse(({ reporting }) =>
      reporting.sumUp(this.findings, { depth: "full", ...known }),
    );
    /** @type {Finding[]} */
    const findings = Array.from(order, (at) =>
      futureDate?.check === this.findings[at].check ? futureDate : this.findings[at],
    );
    return { headline, summary, findings, near: this.near, unchecked: this.gaps, warnings: this.warnings };
  }
}

/** @param {Components} components @param {Input} input @param {Options} options */
async function inspectPicture(components, input, options) {
  const open = () =>
    components.analyse((guest) => {
      const image = imageOf(guest, input);
      return {
        image,
        checks: guest.examining.listChecks(),
        run: (/** @type {string} */ name) => ({ findings: [image.runCheck(name)] }),
      };
    });
  let opened = await open();
  const [capture, details, mayHaveCredentials] = [
    opened.image.capture(),
    opened.image.details(),
    opened.image.mayHaveCredentials(),
  ];
  try {
    opened.image.prepare(opened.checks.map((check) => check.name));
  } catch (error) {
    // Each check that needs the pixels then fails by itself.
    if (!failureOf(error)) opened = await open();
  }
  const answers = new Answers(components, input, options);
  await answers.run(opened, open);
  if (mayHaveCredentials) await answers.verifyCredentials();
  const signed = await components.analyse(({ examining }) => examining.signedCapture(answers.signedProperties));
  const [position, taken] = [capture.position ?? signed.position, capture.taken ?? signed.taken];
  await answers.holdAgainstPlace({ position, taken }, details);
  return { ...(await answers.sumUp([taken])), mayHaveCredentials };
}

/** Runs the checks of a file that is no picture, without what it holds. @param {Answers} answers @param {boolean} mayHaveCredentials */
async function checkDocument(answers, mayHaveCredentials) {
  const document = await documentOf(answers.components, answers.input);
  const { properties, exif } = document.describe();
  answers.add({ findings: [...document.findings(), bare(NO_CREDENTIALS, "not-found")], warnings: exif.warnings });
  if (properties.format === "PDF") await answers.ask("pages", { bytes: answers.input.bytes });
  if (mayHaveCredentials) await answers.verifyCredentials();
  const { latitude = 0, longitude = 0 } = exif.gps ?? {};
  await answers.holdAgainstPlace({ position: { latitude, longitude }, taken: properties.created });
  return properties;
}

/** @param {Components} components @param {Input} input @param {Options} options @param {import("./documents.js").Contents} listed */
async function inspectContents(components, input, options, { pictures, documents, unexamined, sampled }) {
  /** @type {{part: string, check: string, title: string, weight: "strong" | "weak", summary: string}[]} */
  const findings = [];
  /** Gives how many were inspected. @template {{part: string}} Part @param {Part[]} parts @param {(inner: Input, part: Part) => ReturnType<Answers["sumUp"]>} inspect */
  async function each(parts, inspect) {
    let count = 0;
    for (const listed of parts.slice(0, MAX_INSPECTED)) {
      const { part } = listed;
      try {
        const inspection = await inspect(await partOf(components, input, part), listed);
        for (const { check, title, weight, summary } of inspection.findings) {
          if (weight && weight !== "neutral") findings.push({ part, check, title, weight, summary });
        }
        if (inspection.unchecked.length) unexamined.push({ part, reason: inspection.unchecked.join(" ") });
        count += 1;
      } catch (error) {
        unexamined.push({ part, reason: inWords(error, input) });
      }
    }
    const reason = `An inspection takes ${MAX_INSPECTED} pictures and as many documents of one file.`;
    unexamined.push(...parts.slice(MAX_INSPECTED).map(({ part }) => ({ part, reason })));
    return count;
  }
  const documentCount = await each(documents, async (inner, { mayHaveCredentials }) => {
    const answers = new Answers(components, inner, options);
    const { created, modified } = await checkDocument(answers, mayHaveCredentials);
    return answers.sumUp([created, modified], true);
  });
  const pictureCount = await each(pictures, (inner) => inspectPicture(components, inner, options));
  return { pictureCount, documentCount, findings, unexamined, sampled, pictures };
}

/** @param {Components} components @param {Input} input @param {Options} options */
export async function inspect(components, input, options) {
  const name = await components.analyse(({ examining }) => examining.nameDocument(input.bytes.subarray(0, HEAD_BYTES)));
  if (!name) return { ...(await inspectPicture(components, input, options)), document: undefined, contents: undefined };
  const [listed, answers] = [await contentsOf(components, input), new Answers(components, input, options)];
  const document = await checkDocument(answers, listed.mayHaveCredentials);
  const contents = await inspectContents(components, input, options, listed);
  const counts = {
    ...contents,
    unexaminedCount: contents.unexamined.length,
    isUnfinished: false,
    isSampled: contents.sampled.length > 0,
  };
  const report = await answers.sumUp([document.created, document.modified], true, counts);
  return { ...report, mayHaveCredentials: listed.mayHaveCredentials, document, contents };
}
