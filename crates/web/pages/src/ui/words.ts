import { defineWords } from "../i18n/language";

export const useWords = defineWords({
  en: {
    close: "Close",
    retry: "Try again",
    loading: "Loading",
    more: "Show more",
    reconnecting: "Reconnecting…",
    crashed: "This page ran into a problem.",
    reload: "Reload",
  },
  zh: {
    close: "关闭",
    retry: "重试",
    loading: "加载中",
    more: "加载更多",
    reconnecting: "正在重新连接…",
    crashed: "页面出了点问题。",
    reload: "刷新",
  },
});
