// The way in for the report of one pair.

import { mountOffline } from "./offline.js";

export const startReport = mountOffline;
