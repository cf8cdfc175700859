// What the made-up products are named from. Earlier words are drawn more often than later ones.

import { nth } from "./random.js";

export type Word = { zh: string; en: string };

function words(list: string): Word[] {
  return list.split(",").map((pair) => {
    const [zh = "", ...en] = pair.trim().split(" ");
    return { zh, en: en.join(" ") };
  });
}

export const THINGS = words(`
  耳机 headphones, 衬衫 shirt, 手机壳 phone case, 运动鞋 trainers, 保温杯 flask, 背包 backpack, 台灯 desk lamp,
  充电器 charger, 外套 jacket, 键盘 keyboard, 连衣裙 dress, 毛巾 towel, 数据线 cable, 雨伞 umbrella, 鼠标 mouse,
  枕头 pillow, 音箱 speaker, 牛仔裤 jeans, 水壶 kettle, 手表 watch, 炒锅 wok, 袜子 socks, 行李箱 suitcase,
  笔记本 notebook, 风扇 fan, 围巾 scarf, 牙刷 toothbrush, 显示器 monitor, 地毯 rug, 钱包 wallet, 帐篷 tent,
  咖啡机 coffee maker, 瑜伽垫 yoga mat, 吹风机 hair dryer, 窗帘 curtains, 菜刀 cleaver, 路由器 router, 花瓶 vase,
  加湿器 humidifier, 手套 gloves, 书架 bookcase, 电饭煲 rice cooker, 头盔 helmet, 相机 camera, 睡袋 sleeping bag,
  钢笔 fountain pen, 吸尘器 vacuum cleaner, 茶具 tea set, 滑板 skateboard, 望远镜 telescope, 口琴 harmonica,
  缝纫机 sewing machine, 指南针 compass, 砚台 inkstone, 风筝 kite, 算盘 abacus`);

export const QUALITIES = words(`
  无线 wireless, 便携 portable, 经典 classic, 防水 waterproof, 轻薄 slim, 智能 smart, 降噪 noise-cancelling,
  纯棉 cotton, 折叠 folding, 儿童 kids, 不锈钢 stainless, 户外 outdoor, 迷你 mini, 复古 vintage, 加厚 padded,
  静音 quiet, 真皮 leather, 磁吸 magnetic, 陶瓷 ceramic, 速干 quick-dry, 竹制 bamboo, 手工 handmade,
  太阳能 solar, 钛合金 titanium, 羊绒 cashmere, 夜光 luminous`);

export const COLOURS = words(`
  黑色 black, 白色 white, 灰色 grey, 蓝色 blue, 红色 red, 绿色 green, 粉色 pink, 米色 beige, 紫色 purple, 橙色 orange`);

export const CLAIMS = words(`
  支持七天无理由退货 can be returned within seven days, 整机保修一年 comes with a one-year warranty,
  适合日常通勤和旅行 suits commuting and travel, 做工细致而且经久耐用 is carefully made to last,
  附赠收纳袋和说明书 includes a pouch and a manual, 容易清洗和保养 is easy to clean and look after,
  采用可回收材料包装 ships in recyclable packaging, 是送给家人朋友的好礼物 makes a good gift for family and friends,
  通过跌落和耐磨测试 has passed drop and wear tests, 小户型也放得下 fits in a small flat`);

const SYLLABLES = words(`
  岚 lan, 沐 mu, 柯 ke, 诺 nuo, 森 sen, 朵 duo, 维 wei, 洛 luo, 希 xi, 拓 tuo, 菲 fei, 禾 he, 澜 lam, 奇 qi, 悦 yue,
  卓 zhuo, 芮 rui, 珀 po, 弥 mi, 熙 si`);

export const BRANDS = SYLLABLES.length ** 3;

export function brand(index: number): Word {
  const parts = [0, 1, 2].map((place) => nth(SYLLABLES, Math.floor(index / SYLLABLES.length ** place)));
  return { zh: parts.map((part) => part.zh).join(""), en: parts.map((part) => part.en).join("") };
}
