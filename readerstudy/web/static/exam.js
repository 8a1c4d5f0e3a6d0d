// One exam of the library, in the reading room's viewer.

import { request } from "./api.js";
import { enableShortcuts, find } from "./dom.js";
import { Viewer } from "./viewer/viewer.js";

enableShortcuts();
const viewer = new Viewer(find("#stage"), find("#tools"));
const hanging = viewer.hang(await request(find("#stage").dataset.images ?? ""));
await hanging.loadFitted();
viewer.show(hanging);
await hanging.loadAll();
