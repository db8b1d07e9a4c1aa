// The page's one sandbox, and its views as the viewer takes them.
import { Sandbox } from "./image-forensics-wasm/browser.js";
import { VIEW_NAMES } from "./viewer/viewer.js";

/** @typedef {import("./image-forensics-wasm/sandbox.js").Jobs} Jobs */

export const sandbox = new Sandbox();

/** Unlike the address of a blob, it is freed with its picture. @param {Blob} blob @returns {Promise<string>} */
function dataUrl(blob) {
  return new Promise((resolve) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(`${reader.result}`) });
    reader.readAsDataURL(blob);
  });
}

/** @param {File} file @param {{part?: string, frame?: number}} [within] @returns {import("./viewer/pane.js").Picture} */
export function pictureOf(file, within = {}) {
  /** @param {string} view @param {import("./viewer/geometry.js").Region} [wanted] */
  const detail = async (view, wanted) => {
    const { picture, region, howToRead, howItMisleads } = await sandbox.run("view", [file], {
      ...within,
      view,
      region: wanted,
    });
    const url = await dataUrl(new Blob([new Uint8Array(picture.bytes)], { type: picture.mimeType }));
    return {
      url,
      region,
      pixelsAcross: picture.size.width,
      isExact: picture.mimeType === "image/png",
      howToRead,
      howItMisleads,
    };
  };
  const name = within.part ? `${file.name}, ${within.part}` : file.name;
  return { name, views: Object.keys(VIEW_NAMES), whole: async (view) => [await detail(view)], detail };
}
