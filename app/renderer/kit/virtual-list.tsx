import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type HTMLAttributes,
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  useCallback,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
} from "react";

interface Props {
  role: "listbox" | "tree" | "log" | "grid";
  label: string;
  count: number;
  rowHeight: number;
  /** For rows that differ in height. Give a new function when any of them changes. */
  heightAt?(index: number): number;
  /** A grid's column headings, which stay at the top. */
  header?: ReactNode;
  /** -1 for none. */
  selected: number;
  onSelect(index: number): void;
  row(index: number): { attributes?: HTMLAttributes<HTMLDivElement>; content: ReactNode };
  /** A row to keep in view while none is selected. */
  reveal?: number;
  /** False where a selected row comes and goes, and must not pull the view after it. */
  revealsSelected?: boolean;
  /** While true, the list stays at its end. */
  following?: boolean;
  onFollowingChange?(following: boolean): void;
  onRange?(first: number, last: number): void;
  onKeyDown?(event: KeyboardEvent): void;
}

const ROW_ROLES = { listbox: "option", tree: "treeitem", log: undefined, grid: "row" };
const HEADER_ROW = { role: "row", "aria-rowindex": 1 };

/** Draws only the rows in view. It is one tab stop, and the arrow keys move its selection. */
export function VirtualList({
  role,
  label,
  count,
  rowHeight,
  heightAt,
  header,
  selected,
  onSelect,
  row,
  reveal = -1,
  revealsSelected = true,
  following,
  onFollowingChange,
  onRange,
  onKeyDown,
}: Props): ReactElement {
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the library reads the heights again when this changes.
  const getItemKey = useCallback((index: number) => index, [heightAt]);
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => element.current,
    estimateSize: heightAt ?? (() => rowHeight),
    getItemKey,
    overscan: 8,
    paddingStart: header ? rowHeight : 0,
    scrollPaddingStart: header ? rowHeight : 0,
    useFlushSync: false,
  });
  const items = virtualizer.getVirtualItems();
  const [first, last] = [items[0]?.index ?? 0, items.at(-1)?.index ?? -1];
  const height = virtualizer.scrollRect?.height;
  const total = virtualizer.getTotalSize();
  const inView = selected >= 0 && revealsSelected ? selected : reveal;

  useEffect(() => onRange?.(first, last), [first, last, onRange]);
  useEffect(() => {
    if (inView >= 0) virtualizer.scrollToIndex(inView);
  }, [inView, virtualizer]);
  useLayoutEffect(() => {
    if (following && element.current && height) element.current.scrollTop = total;
  }, [following, total, height]);

  const onScroll = (): void => {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = element.current ?? {};
    const atEnd = scrollHeight - scrollTop - clientHeight < rowHeight / 2;
    // Rows that arrive also leave the end behind. Only scrolling up is the person's doing.
    if (atEnd || scrollTop < lastTop.current) onFollowingChange?.(atEnd);
    lastTop.current = scrollTop;
  };
  const move = (event: KeyboardEvent): void => {
    const from = selected >= 0 ? selected : following ? count : -1;
    const to = {
      ArrowDown: from + 1,
      ArrowUp: from - 1,
      PageDown: from + 10,
      PageUp: from - 10,
      Home: 0,
      End: count - 1,
    }[event.key];
    onKeyDown?.(event);
    if (to === undefined || count === 0) return;
    event.preventDefault();
    onSelect(Math.max(0, Math.min(count - 1, to)));
  };
  const active = role !== "log" && selected >= first && selected <= last ? `${id}-${selected}` : undefined;
  const container = {
    role,
    "aria-label": label,
    "aria-activedescendant": active,
    "aria-rowcount": role === "grid" ? count + 1 : undefined,
    tabIndex: 0,
    onKeyDown: move,
    onScroll,
  };
  return (
    <div ref={element} className="scroll" {...container}>
      <div style={{ height: total, position: "relative" }}>
        {header && (
          <div {...HEADER_ROW} className="list-row list-header" style={{ height: rowHeight }}>
            {header}
          </div>
        )}
        {items.map(({ index, start, size }) => {
          const { attributes, content } = row(index);
          const isSelected = index === selected;
          const aria =
            role === "log"
              ? { "aria-current": isSelected }
              : role === "grid"
                ? { "aria-selected": isSelected, "aria-rowindex": index + 2 }
                : { "aria-selected": isSelected, "aria-setsize": count, "aria-posinset": index + 1 };
          const props = { role: ROW_ROLES[role], ...aria, onClick: () => onSelect(index), ...attributes };
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              {...props}
              className={`list-row ${attributes?.className ?? ""}`}
              data-selected={isSelected}
              style={{ top: start, height: size }}
            >
              {content}
            </div>
          );
        })}
      </div>
    </div>
  );
}
