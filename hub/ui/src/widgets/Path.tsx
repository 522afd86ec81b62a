import { Fragment } from "react";

import { inOrder } from "./text";

/** A URL or an address, which wraps between its parts. */
export function Path({ text }: { text: string }) {
  return inOrder(text)
    .split(/(?<=[./])/)
    .map((part, index) => (
      <Fragment key={index}>
        {part}
        <wbr />
      </Fragment>
    ));
}
