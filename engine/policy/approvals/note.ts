/** A person's note as an agent reads it, whichever way it gets there. */
export const noteForAgent = (note: string): string => `Note from the person overseeing you: ${note}`;
