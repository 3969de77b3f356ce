import "./kit/theme.css";
import "./kit/layout.css";
import "./kit/controls.css";
import "./kit/surfaces.css";
import { createRoot } from "react-dom/client";
import { ignoreSecondPresses } from "./kit/action.ts";
import { App } from "./shell/app.tsx";
import { connect } from "./shell/connect.ts";

ignoreSecondPresses();
const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
void connect();
