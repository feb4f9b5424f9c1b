#include "analysis/cost/price_list.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/testing.h"

namespace fleetlens {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

TEST(PriceList, ReadsTheSameListHoweverItIsSaved) {
  const InstanceType small{.name = "c5.large", .hourly_price = 0.085, .vcpus = 2, .memory_bytes = 4 * kGiB};
  const InstanceType large{
      .name = "p4d.24xlarge", .hourly_price = 32.773, .vcpus = 96, .memory_bytes = 1152 * kGiB};
  for (const char* text : {
           "p4d.24xlarge,32.773,96,1152\nc5.large,0.085,2,4",
           "# Ours\nc5.large   0.085  2 4\np4d.24xlarge 32.773 96 1152\n",
           "c5.large, $0.085, 2, 4\np4d.24xlarge, $32.773, 96, 1152\nc5.large,n/a\n",
           "Memory "
           "(MiB)\tvCPU\tPRICE_PER_HOUR\tInstanceType\n4096\t2\t8.5E-02\tC5.Large\n1179648\t96\t32.773\tp4d."
           "24xlarge\n",
           "sep=;\nPrices, January;;\n;;\n;Typ;;Preis;vCPUs;RAM\n;c5.large;;0,085 €;2,00;4\n\n"
           ";p4d.24xlarge;;32,773 €;96,00;1.152\n;Total;;32,858\nFrom the web site\n",
           "\"type\",\"rate\",\"cpus\",\"mem\"\n\"c5.large\",\"0,085/h\",2,4096M\n\"p4d.24xlarge\",\"32,773/"
           "h\",96,1 152 GB\n",
           "Name,API Name,Instance Memory,vCPUs,GPU memory,On Demand,Linux Reserved cost,Windows On Demand "
           "cost\n"
           "C5 Large,c5.large,4.0 GiB,2 vCPUs,0 GiB,$0.0850 hourly,$0.05 hourly,$0.17 hourly\n"
           "P4D,p4d.24xlarge,\"1,152 GiB\",96 vCPUs,320 GiB,$32.773 hourly,$20 hourly,unavailable\n",
           "Instance type,Instance family,vCPUs,Cores,Memory (GiB),On-Demand Linux pricing,On-Demand RHEL "
           "pricing\n"
           "c5.large,c5,2,1,4,0.085 USD per Hour,0.1 USD per Hour\np4d.24xlarge,p4d,96,48,1152,32.773 USD "
           "per Hour,-\n",
           "| Instance name | On-Demand hourly rate | vCPU | Memory |\n|---|---|---|---|\n"
           "| c5.large | $0.085 | 2 | 4 GiB |\n| p4d.24xlarge | $32.773 | 96 | 1152 GiB |\n",
       }) {
    const Result<PriceList> list = ParsePriceList(text);
    ASSERT_TRUE(list) << ErrorOf(list) << "\n" << text;
    EXPECT_THAT(list->types, ElementsAre(small, large)) << text;
  }
}

TEST(PriceList, NamesTheLineTheValueAndTheFix) {
  for (const auto& [text, error] : std::initializer_list<std::pair<const char*, const char*>>{
           {"type;price\np3.2xlarge;3,060", "line 2: '3,060' can be read in two ways; write 3.0600 or 3060"},
           {"c5.large;0,085\ng5.xlarge;1.006", "line 2: '1.006' can be read in two ways"},
           {"type,price\nc5.large,0,085", "line 2: '0,085' can be one price or two cells; write 0.085"},
           {"p4d.24xlarge,32,77", "line 1: '77' stands where vCPUs do, but p4d.24xlarge has 96"},
           {"c5.large,0.085\n\nc5.large,0.09",
            "line 3: '0.09' is a second price for c5.large, which line 1 has at 0.085"},
           {"c5.large,-1", "line 1: '-1' is not a price for an hour"},
           {"c5.large,$62 monthly", "line 1: '$62 monthly' is not a price for an hour"},
           {"c5.large,$1\nm5.large,1 €", "line 2: '1 €' is in EUR, and what comes before in USD"},
           {"type,monthly cost\nc5.large,62",
            "line 1: none of 'type', 'monthly cost' is the heading of a price"},
           {"type,price,cost\nc5.large,1,2", "line 1: the headings 'price' and 'cost' can mean the same"},
           {"type,price,memory\nc5.large,0.1,4096",
            "line 2: '4096' is far more than the 4.00 GiB of c5.large"},
           {"type,price\nc5 large,0.1", "line 2: 'c5 large' is not an instance type"},
           {"c5.large,0.1\nm5.large,0.1\nr5.large;0.1", "line 3: 'r5.large;0.1' is not an instance type"},
           {"\"a\nb\",\n\"c5.large,0.1", "line 3: a quote is opened and never closed"},
           {"c5.large\n", "line 1: there is no price beside the type"},
           {"", "line 1: there is no instance type"},
       }) {
    EXPECT_THAT(ErrorOf(ParsePriceList(text)), StartsWith(error));
  }
}

TEST(PriceList, AnEmptyCellIsNoPrice) {
  const PriceList list = Must(ParsePriceList("type,spot,price (EUR)\nc5.large,0.03,N/A\nour-dgx,,4\n"));
  EXPECT_THAT(list.types, ElementsAre(InstanceType{.name = "c5.large", .hourly_spot_price = 0.03},
                                      InstanceType{.name = "our-dgx", .hourly_price = 4}));
  EXPECT_EQ(list.currency, "EUR");
  EXPECT_EQ(list.Find("c5.larg"), nullptr);
}

TEST(PriceList, ReadsExcelsEncodingAndItsAccountingFormat) {
  for (const char* text :
       {"Mod\xE8le;Prix \x96 par heure\r\nc5.4xlarge;0,68\xA0\x80\r\nm5.large; -\xA0\xA0 \x80 \r\n",
        "Type,Price (EUR/h)\nC5.4xlarge, € 0.68 \nm5.large, € -   \n"}) {
    const PriceList list = Must(ParsePriceList(text));
    EXPECT_THAT(list.types, ElementsAre(InstanceType{.name = "c5.4xlarge", .hourly_price = 0.68},
                                        InstanceType{.name = "m5.large"}));
    EXPECT_EQ(list.currency, "EUR");
  }
  EXPECT_THAT(ErrorOf(ParsePriceList("type;price\nc5.large;2 \xA3 \xE0 peu pr\xE8s")),
              StartsWith("line 2: '2 £ à peu près' is not"));
}

TEST(PriceList, TakesNoOtherUnitForMoneyAnHour) {
  for (const char* heading :
       {"price (cents/hour)", "price ¢/h", "cost in pence", "price per month", "USD/mo", "$/yr", "price/min",
        "Preis pro Monat", "prix par jour", "price per 1000 hours", "cost (730 h)"}) {
    EXPECT_THAT(ErrorOf(ParsePriceList(fmt::format("type,{}\nc5.large,68", heading))),
                StartsWith("line 1: none of"))
        << heading;
    EXPECT_EQ(
        Must(ParsePriceList(fmt::format("type,{},cost\nc5.large,68,2", heading))).types.at(0).hourly_price,
        2);
  }
  for (const char* heading : {"price per instance-hour", "Linux/UNIX price", "Preis pro Stunde", "price 2026",
                              "$/hr", "EC2 price (us-east-1)"}) {
    EXPECT_TRUE(ParsePriceList(fmt::format("type,{}\nc5.large,1", heading))) << heading;
  }
}

TEST(PriceList, ReadsBackWhatItWrites) {
  for (const PriceList& list :
       {PriceList(),
        PriceList{{{"g6f.large", 1.006, 1e-5, 2, 7777 * kMiB, 0.125}, {"ml.g5.8xlarge", 3}}, "CNY"}}) {
    const PriceList read = Must(ParsePriceList(FormatPriceList(list)));
    EXPECT_EQ(read.types, list.types);
    EXPECT_EQ(read.currency, list.currency);
  }
}

TEST(PriceList, ReadsATableOfHardwareWithPricesAdded) {
  SAMPLE_OR_SKIP(table, "aws-samples/instance-types.csv");
  std::string text;
  for (const std::string_view line : Split(Trim(table), "\n")) {
    text += fmt::format("{},{}\n", Trim(line), text.empty() ? "usd_per_hour" : "1.5");
  }
  const PriceList list = Must(ParsePriceList(text));
  ASSERT_EQ(list.types.size(), 1187);
  EXPECT_EQ(*list.Find("g5.12xlarge"), (InstanceType{"g5.12xlarge", 1.5, std::nullopt, 48, 192 * kGiB, 4}));
}

TEST(PriceList, TakesASignInTheColumnOfCurrencies) {
  const auto currency = [](std::string_view cells) {
    return Must(ParsePriceList(fmt::format("type,price,currency\nc5.large,{}\n", cells))).currency;
  };
  EXPECT_EQ(currency("0.1 EUR,€"), "EUR");
  EXPECT_EQ(currency("0.1,US$"), "USD");
  EXPECT_EQ(currency("0.1,czk"), "CZK");
}

}  // namespace
}  // namespace fleetlens
