//! The parts of a question that say nothing about its subject. Only queries lose them; documents are indexed whole.

use std::{collections::HashSet, sync::LazyLock};

use crate::text::Unit;

/// Spelled without apostrophes, as the tokenizer leaves them.
const ENGLISH: &str = "a about after again all also am an and another any anybody anyone anything are arent as at \
    available be because been before being both but buy by bye can cannot cant could did didnt do does doesnt doing \
    dont each else few find for from get give go going good goodbye got had has hasnt have havent having he hello help \
    her here hey hi him his how i id if im in into is isnt it its ive just know left let lets like look looking many \
    may me might more most much my need no not now of off ok okay on one ones only or other our out please really \
    recommend see sell she should show so some someone something still stock such take tell than thank thanks that \
    thats the their them then there theres these they thing things this those to too try under up us very want was we \
    well were what whats when where wheres which who why will with wont would yes yet you youre your";

/// Pronouns, particles, measure words and the noun ending 子. Many also begin or end real words (有线, 台灯), so a
/// pair is filler only if both its halves are.
const CHINESE_CHARACTERS: &str = "的 了 吗 呢 吧 啊 呀 哦 嗯 哈 么 嘛 啦 我 你 您 他 她 它 们 这 那 哪 谁 啥 是 有 没 不 还 也 都 \
    就 很 太 再 又 和 或 与 在 给 让 请 帮 想 要 买 卖 找 看 查 问 说 来 去 到 能 会 好 对 行 一 两 几 个 些 件 只 把 台 款 种 条 \
    张 盏 副 下 点 子 儿";

const CHINESE_WORDS: &str = "什么 怎么 怎样 怎么样 怎么办 为什么 如何 多少 多少钱 多久 哪里 这里 那里 时候 可以 可能 需要 知道 \
    推荐 介绍 现在 目前 已经 但是 如果 因为 所以 或者 以及 而且 比较 适合 东西 商品 产品 有货 没货 现货 库存 价格 购买 谢谢 感谢 \
    麻烦 快点 再见 早上好 晚上好 中午好 下午好";

/// Counts and everyday verbs. They can be part of a name ("noise cancel", "two seater"), but in a sentence they say
/// what the speaker wants done, and "cancel my order" is not about noise-cancelling headphones.
const VAGUE: [&str; 24] = [
    "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "call", "cancel", "change", "check",
    "come", "keep", "make", "order", "pay", "return", "send", "stop", "track", "use", "work",
];

pub(crate) fn is_vague(word: &str) -> bool {
    VAGUE.contains(&word)
}

const LONGEST_CHINESE_WORD: usize = 3;

static FILLER: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    [ENGLISH, CHINESE_CHARACTERS, CHINESE_WORDS].into_iter().flat_map(str::split_whitespace).collect()
});

/// For each unit, whether it is filler or part of a filler word.
pub(crate) fn mark(units: &[Unit]) -> Vec<bool> {
    let mut marks = Vec::with_capacity(units.len());
    let mut filler_until = 0;
    for start in 0..units.len() {
        let mut word = String::new();
        for (at, unit) in units.iter().enumerate().skip(start).take(LONGEST_CHINESE_WORD) {
            if at > start && !unit.joined {
                break;
            }
            word.push_str(&unit.text);
            if FILLER.contains(word.as_str()) {
                filler_until = filler_until.max(at + 1);
            }
        }
        marks.push(start < filler_until);
    }
    marks
}
