/** A sentence for each problem that a person can meet. The API's own `detail` is English, and written for programmers. */
import type { Problem } from "../api/client";
import { defineWords, lookUp } from "./language";

const useWords = defineWords({
  en: {
    general: "That did not work. Please try again.",
    busy: "That was too much at once. Wait a moment, then try again.",
    down: "The service is not available right now. Please try again shortly.",
    missing: "We could not find that.",
    codes: {
      unreachable: "No connection. Check your network, then try again.",
      message_too_long: "That message is too long. Please shorten it.",
      out_of_stock: "There is not enough stock. Try a smaller quantity or another warehouse.",
      draft_changed: "Something changed, so nothing was done. Please check the new card.",
      draft_replaced: "A newer card has replaced this one.",
      draft_expired: "This card has expired. Ask again for a new one.",
      draft_declined: "This card was already declined.",
      draft_confirmed: "This card was already confirmed.",
      address_required: "We have no delivery address for you. Add one at the shop, or talk to a person.",
      customer_not_found: "The shop has no record of your account yet. Please talk to a person.",
      insufficient_balance: "The gift card's balance does not cover this.",
      unknown_sku: "This product is no longer sold.",
      unknown_region: "That warehouse no longer ships. Search for the product again.",
      too_many_drafts: "You have too many cards waiting. Confirm or decline some first.",
      external_order: "Only our staff can change this order. Please talk to a person.",
      order_cancelled: "This order has been cancelled.",
      refund_under_review: "A refund request for this order is already under review.",
      refund_window_closed:
        "The time for a refund has passed. If the goods are damaged, wrong or missing, choose that reason.",
      already_refunded: "This order has already been refunded.",
      nothing_collected: "This order has not been paid, so there is nothing to refund.",
      nothing_to_refund: "Nothing is left to refund on this order.",
      wrong_login: "The name or the password is wrong.",
      ticket_closed: "This ticket is already closed.",
      ticket_unclaimed: "Claim this conversation first.",
      ticket_taken: "A colleague claimed this conversation first.",
      not_assignee: "Only the person who claimed this conversation can do that.",
    },
  },
  zh: {
    general: "操作没有成功，请重试。",
    busy: "操作太频繁了，请稍后再试。",
    down: "服务暂时不可用，请稍后再试。",
    missing: "没有找到相关内容。",
    codes: {
      unreachable: "网络连接失败，请检查网络后重试。",
      message_too_long: "消息太长了，请精简后再发送。",
      out_of_stock: "库存不足，请减少数量或换一个发货仓。",
      draft_changed: "信息有变动，本次没有执行，请核对新的确认卡。",
      draft_replaced: "这张确认卡已被新的替代。",
      draft_expired: "这张确认卡已过期，请重新发起。",
      draft_declined: "这张确认卡已经取消。",
      draft_confirmed: "这张确认卡已经确认过了。",
      address_required: "还没有您的收货地址，请先在商城添加，或联系人工客服。",
      customer_not_found: "商城里还没有您的账户资料，请联系人工客服。",
      insufficient_balance: "礼品卡余额不足。",
      unknown_sku: "这件商品已下架。",
      unknown_region: "该仓库已不再发货，请重新搜索商品。",
      too_many_drafts: "待确认的卡片太多了，请先确认或取消一些。",
      external_order: "这个订单需要人工处理，请联系人工客服。",
      order_cancelled: "这个订单已经取消。",
      refund_under_review: "这个订单已有退款申请在审核中。",
      refund_window_closed: "已超过退款期限。如果商品破损、发错或少件，请选择对应的原因。",
      already_refunded: "这个订单已经退过款了。",
      nothing_collected: "这个订单尚未付款，没有可退的金额。",
      nothing_to_refund: "这个订单没有可退的金额了。",
      wrong_login: "用户名或密码不正确。",
      ticket_closed: "这个工单已经结束。",
      ticket_unclaimed: "请先接入这个会话。",
      ticket_taken: "同事已先一步接入这个会话。",
      not_assignee: "只有接入该会话的客服才能这样操作。",
    },
  },
});

export function useProblemText({ code, status }: Problem): string {
  const words = useWords();
  const known = lookUp(words.codes, code);
  if (known) return known;
  if (status === 404) return words.missing;
  if (status === 429) return words.busy;
  return status >= 500 ? words.down : words.general;
}
