import { find } from "../dom.js";

/**
 * @type {{
 *   worklist: string, display_check?: string, is_preview?: boolean,
 *   heartbeat_seconds: number, idle_seconds: number, correction_seconds: number,
 *   plausible: Record<string, number[]>, has_marks: boolean, most_marks: number,
 * }}
 */
export const config = JSON.parse(find("#config").textContent ?? "");
