import type { Layer } from "../api/types";

/** A snooze or a fight does. After a failed apply only a successful one helps. */
export const endsOnRequest = ({ healing }: Layer["drift"]) =>
  healing?.state === "snoozed" || healing?.contested === true;
