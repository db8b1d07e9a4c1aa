// The pictures and documents inside a file.
import { failureOf, inWords, Source } from "./components.js";

/** @typedef {import("./components.js").Components} Components */
/** @typedef {import("./components.js").Input} Input */
/**
 * @typedef {object} Contents
 * @property {{part: string, kind: string, name?: string, seconds?: number}[]} pictures A picture that recurs is here once.
 * @property {{part: string, mayHaveCredentials: boolean}[]} documents These are the PDFs, Office files and videos within.
 * @property {{part: string, reason: string}[]} unexamined
 * @property {string[]} sampled These sentences say which frames were taken.
 * @property {boolean} mayHaveCredentials This concerns the file itself.
 */

/** These are the limits of the command line, which `docs/tools.md` explains. */
const LIMITS = { maxDepth: 8, maxMembers: 20_000, maxPartBytes: 256n << 20n, maxKeyFrames: 32 };
const MAX_RATIO = 100n;

/** @param {Components} components @param {Input} input */
export async function documentOf(components, { bytes, maxPixels }) {
  const { unpacking } = await components.start("documents");
  const maxUnpackedBytes = BigInt(bytes.length) * MAX_RATIO + LIMITS.maxPartBytes;
  return new unpacking.Document(new Source(bytes), { ...LIMITS, maxUnpackedBytes, maxPixels });
}

/** Takes a picture, a drawn page or a container out. @param {Components} components @param {Input} input @param {string} id @returns {Promise<Input>} */
export async function partOf(components, input, id) {
  const [, outer, page] = /^(?:(.+)\/)?p([1-9]\d*)$/.exec(id) ?? [];
  if (page) {
    const { bytes } = outer ? await partOf(components, input, outer) : input;
    const { picture } = (await components.start("pages")).drawing.Pdf.open(bytes).draw(Number(page));
    return { bytes: picture.bytes, maxPixels: input.maxPixels };
  }
  const document = await documentOf(components, input);
  const { bytes, name, frame, isVideoFrame } = document.extract(id, false);
  const extension = /\.([a-z]\w{0,4})$/i.exec(name ?? "")?.[1];
  return {
    bytes,
    extension,
    frame,
    isVideoFrame,
    orientation: document.placement(id).orientation,
    maxPixels: input.maxPixels,
  };
}

/** Lists a file at all depths. Whatever may hold a picture and cannot be read is named. @param {Components} components @param {Input} input */
export async function contentsOf(components, input) {
  /** @type {Contents} */
  const contents = { pictures: [], documents: [], unexamined: [], sampled: [], mayHaveCredentials: false };
  const digests = new Set();
  let [document, memberCount] = [await documentOf(components, input), 0];

  /** @param {string} part @param {string} [kind] */
  async function open(part, kind) {
    const [{ members }, { gaps, sampling, isDocument, mayHaveCredentials }] = [
      document.members(part),
      document.coverage(part),
    ];
    contents.unexamined.push(...gaps.map((reason) => ({ part, reason })));
    if (sampling) contents.sampled.push(sampling);
    // A motion photo's video belongs to its photo.
    if (!part) contents.mayHaveCredentials = mayHaveCredentials;
    else if (isDocument && kind !== "video") contents.documents.push({ part, mayHaveCredentials });
    memberCount += members.length;
    if (memberCount > LIMITS.maxMembers)
      return void contents.unexamined.push({ part, reason: "The file has too many members." });
    for (const member of members) {
      await visit(member).catch(async (error) => {
        contents.unexamined.push({ part: member.id, reason: inWords(error, input) });
        if (!failureOf(error)) document = await documentOf(components, input);
      });
    }
  }

  /** @param {ReturnType<typeof document.members>["members"][number]} member */
  async function visit({ id: part, kind, name, seconds }) {
    const content = document.examine(part);
    if (content.tag === "foreign")
      contents.unexamined.push({ part, reason: `This is ${content.val}, which we do not decode.` });
    if (content.tag === "container") await open(part, kind);
    // A preview or a gain map only repeats its file.
    if (content.tag !== "picture" || ["preview", "auxiliary"].includes(kind) || digests.has(content.val.digest)) return;
    if (content.val.digest && kind !== "member") digests.add(content.val.digest);
    contents.pictures.push({ part, kind, name, seconds });
    if (content.val.hasParts) await open(part, kind);
  }

  await open("");
  return contents;
}
