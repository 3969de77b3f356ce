import { Fragment, type ReactElement, type ReactNode } from "react";
import { Group, Panel, Separator, useDefaultLayout } from "react-resizable-panels";

interface Pane {
  id: string;
  /** A share such as "20%"; the panes without one share the rest. */
  size?: string;
  min: number;
  content: ReactNode;
}

/** Resizable panes that remember their sizes under `name`. */
export function Panes({ name, panes }: { name: string; panes: Pane[] }): ReactElement {
  const layout = useDefaultLayout({ id: name, storage: localStorage, onlySaveAfterUserInteractions: true });
  return (
    <Group
      id={name}
      defaultLayout={layout.defaultLayout}
      onLayoutChanged={layout.onLayoutChanged}
      style={{ flex: 1, minHeight: 0 }}
    >
      {panes.map(({ id, size, min, content }, index) => (
        <Fragment key={id}>
          {index > 0 && <Separator className="separator" aria-label={`Resize ${id}`} />}
          <Panel id={`${name}-${id}`} defaultSize={size} minSize={min} style={{ overflow: "hidden" }}>
            {content}
          </Panel>
        </Fragment>
      ))}
    </Group>
  );
}
