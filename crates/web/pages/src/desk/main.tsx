import { mount } from "../ui/mount";
import { App } from "./App";
import "./desk.css";

mount(<App />);
