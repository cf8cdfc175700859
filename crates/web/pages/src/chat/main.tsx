import { mount } from "../ui/mount";
import { App } from "./App";
import { restoreSession } from "./identity";
import "./chat.css";

restoreSession();
// Following a link that differs only in its fragment does not load the page again.
window.addEventListener("hashchange", restoreSession);
mount(<App />);
